/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The calls that a thread is in, as far as clauses, graphs and limits need them.
 * They are told apart by their stack pointers, so one that an exception or a longjmp
 * has left goes as soon as anything happens further out.
 */
#ifndef AGENT_CALLS_H
#define AGENT_CALLS_H

#include "agent/seat.h"
#include "core/threads.h"

struct call {
	struct fbt_frame frame; /* has the position for its id */
	const struct agent_function *function;
	u32 tail_site; /* by which it has left, to return when its target does; or 0 */
	u32 depth; /* in the graph; 0 outside */
	u16 chain; /* of tail calls that has led to it */
	bool is_admitted;
	bool has_entry;
	bool awaits_target;
	bool has_called_part;
};

/* Returns NULL if there is no memory. */
struct call *call_push(struct level *level, const struct agent_function *function, u64 position);
void call_pop(struct level *level);

static inline void calls_drop_below(struct level *level, u64 position)
{
	while (level->calls && level->calls->frame.call < position)
		call_pop(level);
}

static inline void calls_forget(struct level *level)
{
	calls_drop_below(level, ~0ULL);
}

/* A context that is not running has its calls put by, under the stack pointer that resumes it. */
void calls_park(struct level *level, u64 sp);
struct call *calls_unpark(u64 sp);

#endif
