/* SPDX-License-Identifier: GPL-2.0 */
/* The addresses of code that a binary has in its data. */
#ifndef BINARY_POINTERS_H
#define BINARY_POINTERS_H

#include "binary/binary.h"

struct pointer {
	u64 place; /* where it is */
	u64 target; /* or 0, if it is in another file */
	const char *lazy_name; /* of the function, if it is bound at the first call; or NULL */
	bool is_relocated;
};

/* With every relocation, and with any word that only looks like such an address. */
void pointers_read(const struct binary *binary,
		   void (*take)(void *data, const struct pointer *pointer), void *data);

#endif
