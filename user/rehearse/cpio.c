// SPDX-License-Identifier: GPL-2.0
#include "rehearse/cpio.h"

static void pad(struct text *bytes)
{
	while (bytes->length % 4)
		text_add_char(bytes, 0);
}

/* With one link to each member, the inode numbers do not matter. */
static void add_header(struct text *bytes, const char *name, mode_t mode, size_t size,
		       unsigned int major, unsigned int minor)
{
	const u32 fields[] = { 0, mode, 0, 0, 1, 0, size, 0, 0, major, minor, strlen(name) + 1, 0 };

	text_add(bytes, "070701");
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		text_addf(bytes, "%08X", fields[i]);
	text_add_bytes(bytes, name, strlen(name) + 1);
	pad(bytes);
}

static void add_directory(struct cpio *cpio, const char *path, size_t length)
{
	char *name;

	vec_for_each(known, &cpio->directories) {
		if (strlen(*known) == length && !memcmp(*known, path, length))
			return;
	}
	name = xstrndup(path, length);
	add_header(&cpio->bytes, name, S_IFDIR | 0755, 0, 0, 0);
	*vec_add(&cpio->directories) = name;
}

/* The kernel drops a member whose directory is missing. Returns the member's name. */
static const char *add_parents(struct cpio *cpio, const char *path)
{
	path += strspn(path, "/");
	for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/'))
		add_directory(cpio, path, slash - path);
	return path;
}

void cpio_add(struct cpio *cpio, const char *path, mode_t mode, const void *data, size_t size)
{
	add_header(&cpio->bytes, add_parents(cpio, path), mode, size, 0, 0);
	if (size)
		text_add_bytes(&cpio->bytes, data, size);
	pad(&cpio->bytes);
}

void cpio_add_device(struct cpio *cpio, const char *path, unsigned int major, unsigned int minor)
{
	add_header(&cpio->bytes, add_parents(cpio, path), S_IFCHR | 0600, 0, major, minor);
}

struct text cpio_end(struct cpio *cpio)
{
	add_header(&cpio->bytes, "TRAILER!!!", 0, 0, 0, 0);
	vec_free_all(&cpio->directories);
	return cpio->bytes;
}
