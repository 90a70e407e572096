/* SPDX-License-Identifier: GPL-2.0 */
/* Prototypes whose flags and constants have names, which depends on whose prototypes they are. */
#ifndef KERNEL_NAMING_H
#define KERNEL_NAMING_H

#include "trace/constants.h"

/* All zeroes is a new one. */
struct naming {
	bool has_read;
	struct constants constants;
	struct map sets, integers, prototypes; /* that have been made */
};

const struct constants *naming_constants(struct naming *naming);
/* Returns @prototype, or one of @types that is like it. */
const struct type *naming_apply(struct naming *naming, struct types *types,
				const struct type *prototype, const char *owner);

#endif
