/* SPDX-License-Identifier: GPL-2.0 */
/* The prototypes of a binary's functions, as its DWARF declares them. */
#ifndef PROGRAM_DEBUG_INFO_H
#define PROGRAM_DEBUG_INFO_H

#include "binary/binary.h"
#include "program/dwarf_types.h"

#define ANY_REGISTER 0xff
#define ON_STACK 0xfe
#define NOWHERE 0xfd /* it is unused, so a caller may have passed anything */

struct declared_parameter {
	const char *name;
	u32 type;
	u8 oddities;
	u8 found_in; /* the register that DWARF has it in at the entry, as that numbers them */
};

struct declaration {
	bool is_certain;
	u32 result;
	u8 result_oddities;
	VEC(struct declared_parameter) parameters;
};

struct debug_query {
	struct btf *btf; /* gets the types */
	const struct map *declarations; /* to fill in, by the addresses of their functions */
	const struct map *words; /* the names of any other types that are wanted; NULL for none */
};

/* The names are borrowed from the binary. */
void debug_info_read(const struct binary *binary, const struct debug_query *query);

#endif
