/* SPDX-License-Identifier: GPL-2.0 */
/* From DWARF's types to BTF's, which is what the clause compiler and the trace go by. */
#ifndef PROGRAM_DWARF_TYPES_H
#define PROGRAM_DWARF_TYPES_H

#include <bpf/btf.h>
#include <elfutils/libdw.h>

#include "base/map.h"

/* What BTF cannot say of how a value is passed. */
enum oddity {
	ODD_BY_REFERENCE = 1 << 0, /* a C++ class that cannot be copied as bytes */
	ODD_VECTOR = 1 << 1, /* takes one vector register, and more of that than a word */
	ODD_UNSURE = 1 << 2,
	ODD_AGGREGATE = 1 << 3,
};

struct pending_struct {
	u32 referrer;
	Dwarf_Die die;
};

/* Set the first two and zero the rest. */
struct dwarf_types {
	struct btf *btf;
	bool is_deep; /* a pointer leads to its struct's members, and not just to its name */

	struct map converted[2]; /* by DIE: as a value, and under a pointer */
	struct map by_key, definitions;
	VEC(char *) keys;
	VEC(Dwarf_Die *) dies;
	VEC(u8) oddities; /* by id */
	VEC(struct pending_struct) pending;
	unsigned int depth;
};

/* Returns 0 for void, and for what cannot be converted. The second takes what has a type. */
u32 dwarf_types_convert(struct dwarf_types *types, Dwarf_Die *die);
u32 dwarf_types_type_of(struct dwarf_types *types, Dwarf_Die *die);
/* For where a unit has only declared it. */
void dwarf_types_define(struct dwarf_types *types, Dwarf_Die *die);
/* Converts the structs that pointers lead to. */
void dwarf_types_complete(struct dwarf_types *types);
/* Leaves the BTF. */
void dwarf_types_free(struct dwarf_types *types);

static inline u8 oddities_of(const struct dwarf_types *types, u32 id)
{
	return id < types->oddities.count ? types->oddities.items[id] : 0;
}

#define for_each_child(child, die)                                         \
	for (int more_##child = !dwarf_child(die, &(child)); more_##child; \
	     more_##child = !dwarf_siblingof(&(child), &(child)))

/* These look through the DIEs that it is an instance of, too. */
bool die_follow(Dwarf_Die *die, unsigned int name, Dwarf_Die *to);
u64 die_number(Dwarf_Die *die, unsigned int name, u64 otherwise);

#endif
