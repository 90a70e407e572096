/* SPDX-License-Identifier: GPL-2.0 */
/* The names of the addresses in the events of processes, and their user stacks. */
#ifndef DRAIN_PLACES_H
#define DRAIN_PLACES_H

#include "record/user_stacks.h"

#define PLACES_REMEMBERED 8192

/* Set the writer of @stacks and its symbols, and zero the rest. */
struct places {
	struct user_stacks stacks;
	u64 named[PLACES_REMEMBERED];
	struct text name;
};

void places_name(struct places *places, struct place place, u64 ticks);
/* For a call that another has made by a jump: returns what stands for that jump's site. */
u64 places_tail_site(struct places *places, u32 pid, u32 site, u64 ticks);

/* There is one in nearly every entry, so most must be known at a glance. */
static inline void places_take_call_site(struct places *places, u32 pid, u64 addr, u64 ticks)
{
	u64 *memo = &places->named[(addr ^ addr >> 13 ^ pid) % PLACES_REMEMBERED];

	if (*memo == (addr ^ (u64)pid << 42))
		return;
	*memo = addr ^ (u64)pid << 42;
	places_name(places, (struct place){ addr, pid, true, true }, ticks);
}

/* An address may mean something else from here on. */
void places_forget(struct places *places);

/*
 * Checks fields that an agent has written, and copies them to @to with their stacks
 * unwound. Returns the words, or -1 if they make no sense.
 */
long places_take_fields(struct places *places, u32 pid, u64 ticks, u64 *fields, size_t words,
			u64 *to);
/* The same for a key and its update. */
bool places_take_update(struct places *places, u32 pid, u64 ticks, u64 *fields, size_t words);
void places_free(struct places *places);

#endif
