/* SPDX-License-Identifier: GPL-2.0 */
/* Which spots of a binary can be had, and which instructions move for them. */
#ifndef BINARY_PLAN_H
#define BINARY_PLAN_H

#include <fbtrace/probe.h>

#include "binary/room.h"

/* What is wanted of one function, and then what it has got. */
struct wish {
	const struct piece *function;
	unsigned int points;
	bool needs_both; /* or else it would rather have none */
	bool counts; /* its branches */
	VEC(u32) markers; /* the numbers of USDT probes */

	enum obstacle obstacle, obstacle_to_counts;
	enum fbtrace_point refused_point;
	u32 first_spot, nr_spots; /* the entry comes first, and the exits next */
	u32 first_move, nr_moves;
	u32 first_branch, nr_branches;
};

struct planned_branch {
	struct insn insn;
	enum fbtrace_inner_kind kind;
	enum fbtrace_skip skip; /* why it is not counted, if it is not */
};

struct plan {
	const struct survey *survey;
	struct map by_function;
	VEC(struct wish *) wishes; /* in order, once it is made */
	struct spots spots;
	struct moves moves;
	VEC(struct planned_branch) branches;
	u32 branch_base; /* the number of the first in the recording; the caller sets it */
	unsigned int blindness;
};

/* Finds or adds it. */
struct wish *plan_wish(struct plan *plan, const struct piece *function);
/* Adds the hooks too. @marker_addrs has the address of each USDT probe. */
void plan_make(struct plan *plan, const u64 *marker_addrs);
/* Will a jump to this address end in a return that is probed? */
bool plan_sees_return(const struct plan *plan, u64 addr);
void plan_free(struct plan *plan);

#endif
