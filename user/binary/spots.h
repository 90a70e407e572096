/* SPDX-License-Identifier: GPL-2.0 */
/* The places in a function at which the agent is to be called. */
#ifndef BINARY_SPOTS_H
#define BINARY_SPOTS_H

#include "binary/routine.h"

enum spot_kind {
	SPOT_ENTRY,
	SPOT_RETURN,
	SPOT_TAIL, /* to @target */
	SPOT_TAIL_IMPORT, /* to the function that has the name @import */
	SPOT_TAIL_SLOT, /* through the pointer at @target */
	SPOT_TAIL_INDIRECT,
	SPOT_POINT,
	SPOT_HOOK,
};

struct spot {
	enum spot_kind kind;
	u64 addr; /* of its instruction */
	bool comes_after; /* that, and not before it */
	bool is_conditional;
	bool is_sure; /* of a hook at a system call: which call it is, is known */
	u32 number; /* of that call, or among the binary's USDT probes */
	u64 target;
	const char *import;
	u64 shown_addr; /* that the agent is told */

	/* For the assembly. A hook has its tag from the start. */
	u32 tag;
	u8 trampoline;
};

struct spots {
	VEC(struct spot) list;
};

static inline bool spot_is_exit(const struct spot *spot)
{
	return spot->kind >= SPOT_RETURN && spot->kind <= SPOT_TAIL_INDIRECT;
}

/* Adds one for each exit, or else none. */
enum obstacle spots_add_exits(struct spots *spots, const struct routine *routine);
/* Does this jump or return leave with another function's stack pointer, as longjmp does? */
bool op_lands(const struct routine *routine, u32 index);

/* The function of another file that this entry of the PLT leads to, or NULL. */
const char *import_at(const struct survey *survey, u64 addr);

#endif
