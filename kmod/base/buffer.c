// SPDX-License-Identifier: GPL-2.0
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "base/buffer.h"

#define MAX_REPLY SZ_256M

static bool grow(struct fbt_buffer *buffer, size_t needed)
{
	size_t capacity = roundup_pow_of_two(max_t(size_t, needed, SZ_16K));
	u8 *data = capacity <= MAX_REPLY ? kvmalloc(capacity, GFP_KERNEL) : NULL;

	if (!data)
		return false;
	if (buffer->size)
		memcpy(data, buffer->data, buffer->size);
	kvfree(buffer->data);
	buffer->data = data;
	buffer->capacity = capacity;
	return true;
}

/* Returns an item that is all zeroes but for the size at its start, or NULL. */
void *fbt_buffer_add_item(struct fbt_buffer *buffer, size_t size)
{
	u32 *item;

	size = ALIGN(size, sizeof(u64));
	if (buffer->size + size > buffer->capacity && !grow(buffer, buffer->size + size))
		return NULL;
	item = memset(buffer->data + buffer->size, 0, size);
	*item = size;
	buffer->size += size;
	return item;
}

int fbt_buffer_copy(struct fbt_buffer *empty, const struct fbt_buffer *from)
{
	if (!from->size)
		return 0;
	if (!grow(empty, from->size))
		return -ENOMEM;
	memcpy(empty->data, from->data, from->size);
	empty->size = from->size;
	return 0;
}

int fbt_buffer_reply(const struct fbt_buffer *buffer, struct fbtrace_reply *reply)
{
	reply->size = buffer->size;
	if (buffer->size > reply->capacity)
		return -EMSGSIZE;
	return copy_to_user(u64_to_user_ptr(reply->data), buffer->data, buffer->size) ? -EFAULT : 0;
}

void fbt_buffer_free(struct fbt_buffer *buffer)
{
	kvfree(buffer->data);
	*buffer = (struct fbt_buffer){};
}
