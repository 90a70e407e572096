// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "agent/calls.h"

#define PARKING_BITS 12
#define PARKING_WAYS 8

_Static_assert(sizeof(struct call) <= FBT_CELL_SIZE, "a call is one cell");

static struct space {
	u64 sp;
	struct call *calls;
} parking[1 << PARKING_BITS][PARKING_WAYS];

struct call *call_push(struct level *level, const struct agent_function *function, u64 position)
{
	struct call *call = fbt_cell_take(&call_cells, &level->stock), *outer = level->calls;

	if (!call) {
		count_fault(FBTRACE_FAULT_NO_CELL);
		return NULL;
	}
	call->frame.outer = (struct fbt_frame *)outer;
	call->frame.call = position;
	call->frame.facts = (struct fbt_frame_facts){ .is_new_call = true };
	call->function = function;
	call->tail_site = call->depth = 0;
	call->chain = outer && outer->frame.call == position ? outer->chain + 1 : 0;
	call->is_admitted = call->has_entry = call->awaits_target = call->has_called_part = false;
	smp_store_release(&level->calls, call);
	return call;
}

void call_pop(struct level *level)
{
	struct call *call = level->calls;

	WRITE_ONCE(level->calls, (struct call *)call->frame.outer);
	smp_wmb();
	fbt_cell_give(&call_cells, &level->stock, &call->frame.cell);
}

static struct space *spaces_for(u64 sp)
{
	return parking[sp * FBT_HASH_FACTOR >> (64 - PARKING_BITS)];
}

struct call *calls_unpark(u64 sp)
{
	for (struct space *space = spaces_for(sp); space < spaces_for(sp) + PARKING_WAYS; space++) {
		if (READ_ONCE(space->sp) == sp) {
			struct call *calls = space->calls;

			smp_store_release(&space->sp, 0);
			return calls;
		}
	}
	return NULL;
}

void calls_park(struct level *level, u64 sp)
{
	/* A context that was never resumed may have had the same stack. */
	struct call *own = xchg(&level->calls, calls_unpark(sp));

	calls_forget(level);
	if (!own)
		return;
	for (struct space *space = spaces_for(sp); space < spaces_for(sp) + PARKING_WAYS; space++) {
		u64 none = 0;

		if (try_cmpxchg(&space->sp, &none, sp)) {
			space->calls = own;
			return;
		}
	}
	count_fault(FBTRACE_FAULT_NO_CELL);
	level->calls = own;
	calls_forget(level);
}
