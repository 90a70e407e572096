/* SPDX-License-Identifier: GPL-2.0 */
/* One function with its cold parts, decoded, and how control moves among its instructions. */
#ifndef BINARY_ROUTINE_H
#define BINARY_ROUTINE_H

#include "binary/insn.h"
#include "binary/survey.h"

#define NO_OP (~0U)

struct op {
	struct insn insn;
	u32 target; /* the one that it branches to, or NO_OP if that is outside */
	u32 first_source, next_source; /* among those that branch to one place */
	bool is_live; /* the others are padding, or code that nothing is known to reach */
	bool is_pinned;
	bool is_fixed;
	bool is_switch; /* an indirect jump by a table of distances */
};

struct routine {
	const struct survey *survey;
	const struct piece *function;
	VEC(struct op) ops; /* part after part, starting with the entry */
};

/* Returns what keeps all of it from being patched, or 0. @routine may have been used before. */
enum obstacle routine_read(struct routine *routine, const struct survey *survey,
			   const struct piece *function);
u32 routine_index(const struct routine *routine, u64 addr);

/* Does the one before it in memory come before it here too? */
static inline bool routine_adjoins(const struct routine *routine, u32 index)
{
	return index && index < routine->ops.count &&
	       insn_end(&routine->ops.items[index - 1].insn) == routine->ops.items[index].insn.addr;
}

static inline bool routine_falls_into(const struct routine *routine, u32 index)
{
	return routine_adjoins(routine, index) && routine->ops.items[index - 1].is_live &&
	       insn_goes_on(&routine->ops.items[index - 1].insn);
}

/* What the register was last given, on the straight way to an instruction. */
struct assignment routine_last_assignment(const struct routine *routine, u32 index, int reg);

#endif
