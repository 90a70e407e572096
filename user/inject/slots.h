/* SPDX-License-Identifier: GPL-2.0 */
/* Which thread has a slot. The slot's own word for that is only a hint. */
#ifndef INJECT_SLOTS_H
#define INJECT_SLOTS_H

#include "inject/arena.h"

/* Does that thread's process have the slot's secret? It may also be unknown, or refuse to tell. */
enum proof {
	PROOF_NO,
	PROOF_YES,
	PROOF_DENIED
};

enum proof slot_prove(const struct arena *arena, u32 index, int memory);
/* Gives its ids as we see them. Returns false if it is of another namespace and has gone. */
bool slot_find_thread(const struct arena *arena, u32 index, u32 *pid, u32 *tid);

#endif
