/* SPDX-License-Identifier: GPL-2.0 */
/* The "newc" archive that the kernel unpacks as its first root. Root owns every member. */
#ifndef REHEARSE_CPIO_H
#define REHEARSE_CPIO_H

#include <sys/stat.h>

#include "base/text.h"

/* All zeroes is an empty one. */
struct cpio {
	struct text bytes;
	VEC(char *) directories;
};

/* These add the directories that lead to @path too. A link's data is its target. */
void cpio_add(struct cpio *cpio, const char *path, mode_t mode, const void *data, size_t size);
void cpio_add_device(struct cpio *cpio, const char *path, unsigned int major, unsigned int minor);
/* Returns the archive, for the caller to free. */
struct text cpio_end(struct cpio *cpio);

#endif
