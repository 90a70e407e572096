/* SPDX-License-Identifier: GPL-2.0 */
/* The traced kernel's flags and other macros, and which integers they are the names for. */
#ifndef TRACE_CONSTANTS_H
#define TRACE_CONSTANTS_H

#include <fbtrace/constant.h>

#include "trace/types.h"

/* All zeroes has none. */
struct constants {
	struct text all; /* struct fbtrace_constant */
	struct map rules; /* the first for each word */
};

/* C's types seldom tell, so an integer is known by what it is called, and where. */
struct role {
	const char *type_name;
	const char *name; /* of a parameter or a member; or NULL */
	const char *owner; /* the function, system call or struct that has it */
};

/* Takes the bytes, which come from the module's note. */
void constants_begin(struct constants *constants, struct text *bytes);
void constants_free(struct constants *constants);
const struct fbtrace_constant *constants_find(const struct constants *constants, const char *name);

/* Returns the name of a set, or NULL. Sets @by_owner if another owner could have had another. */
const char *constants_set_for(const struct constants *constants, struct role role, bool *by_owner);
/* A new TYPE_NAMES. */
struct type *constants_type(const struct constants *constants, const char *set);

#endif
