/* SPDX-License-Identifier: GPL-2.0 */
/* The counts of branches, which each slot has an area for, and the targets of indirect ones. */
#ifndef DRAIN_COUNTS_H
#define DRAIN_COUNTS_H

#include "drain/places.h"
#include "inject/arena.h"

struct counted_target {
	struct branch_target target;
	char *key;
	u64 of_ended_threads;
};

struct target_entry {
	struct counted_target *target;
	u32 index;
};

/* Set the first two and zero the rest. */
struct user_counts {
	const struct arena *arena;
	struct places *places;
	bool has_left_out; /* a thread, for which there was no area */
	struct map by_key;
	VEC(struct target_entry) entries[AGENT_COUNTING_SLOTS];
};

/* Returns false if the record makes no sense. */
bool counts_take_target(struct user_counts *counts, u32 slot, u32 pid, u64 ticks,
			struct agent_new_target news);
/* Its thread has gone, and the next may have other things at those addresses. */
void counts_clear_targets(struct user_counts *counts, u32 slot);
void counts_write(struct user_counts *counts, struct writer *writer);
void counts_free(struct user_counts *counts);

#endif
