/* SPDX-License-Identifier: GPL-2.0 */
/* A reply in the making: built under the lock, copied out after it. */
#ifndef FBT_BASE_BUFFER_H
#define FBT_BASE_BUFFER_H

#include <linux/mm.h>
#include <linux/overflow.h>
#include <linux/slab.h>

#include <fbtrace/ioctl.h>

struct fbt_buffer {
	u8 *data;
	size_t size;
	size_t capacity;
};

void *fbt_buffer_add_item(struct fbt_buffer *buffer, size_t size);
int fbt_buffer_copy(struct fbt_buffer *empty, const struct fbt_buffer *from);
int fbt_buffer_reply(const struct fbt_buffer *buffer, struct fbtrace_reply *reply);
void fbt_buffer_free(struct fbt_buffer *buffer);

#endif
