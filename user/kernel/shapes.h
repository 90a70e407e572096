/* SPDX-License-Identifier: GPL-2.0 */
/* The dimensions of arrays, which BTF runs together: from fbtrace.ko, or else from debug info. */
#ifndef KERNEL_SHAPES_H
#define KERNEL_SHAPES_H

#include "base/map.h"
#include "base/text.h"

/* All zeroes is a new one. */
struct shapes {
	struct text listed;
	struct debug_files *files;
	struct map by_module;
};

struct array_name {
	const char *module; /* whose BTF has the struct */
	const char *owner;
	const char *member;
};

/* Returns how many it stored; 0 unless there are from two to @capacity. */
unsigned int shapes_find(struct shapes *shapes, const struct array_name *name, u32 *lengths,
			 unsigned int capacity);

#endif
