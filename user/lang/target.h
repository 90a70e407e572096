/* SPDX-License-Identifier: GPL-2.0 */
/* What a clause is compiled for: one function or other probe, and the types within its reach. */
#ifndef LANG_TARGET_H
#define LANG_TARGET_H

#include <fbtrace/probe.h>

#include "lang/ctypes.h"
#include "trace/constants.h"

/* What lies beyond a function's own BTF. */
struct world {
	/* Of each loaded module that has any, from 0; NULL past the last. */
	const struct btf *(*module_btf)(struct world *world, size_t index, const char **name);
	/* Returns how many dimensions the member has, if that is known to be more than one; or 0. */
	unsigned int (*dimensions)(struct world *world, const struct btf *btf, u32 struct_id,
				   const char *member, u32 lengths[MAX_DIMENSIONS]);
	/* Takes [MODULE:]NAME, and gives its address and the room up to the next symbol. */
	bool (*find_symbol)(struct world *world, const char *name, u64 *addr, u64 *size);
	const struct constants *(*constants)(struct world *world);
};

struct target {
	const char *name; /* for messages */
	const struct btf *btf; /* its object's, or else the kernel's, or else NULL */
	u32 btf_id; /* of the function, or of the one that it is a clone of; or 0 */
	const struct type *prototype; /* NULL if it is not certain; its types belong to @btf */
	bool is_instruction; /* which has registers, and no prototype */
	bool by_glob; /* so the user may not have had this one in mind */
	struct world *world; /* or NULL */
	enum fbtrace_provider provider;
};

#endif
