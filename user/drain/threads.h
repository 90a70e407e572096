/* SPDX-License-Identifier: GPL-2.0 */
/* The threads that have slots: who they are, and when they have gone. */
#ifndef DRAIN_THREADS_H
#define DRAIN_THREADS_H

#include "drain/counts.h"
#include "drain/pairing.h"

struct user_process {
	u32 pid;
	u32 nr_threads;
	struct map parked;
};

struct user_thread {
	struct strand strand;
	struct user_process *process; /* NULL until it is known who it is */
	u32 index, serial, flags;
	u64 born;
	u64 lost; /* as far as the trace has been told */
	u32 nr_blocks;
	bool has_gone; /* so all its records are there */
	bool by_exec;
	bool has_spoken; /* since its name was last looked up */
	u64 named_at;
};

/* Set the first three and zero the rest. */
struct user_threads {
	struct arena *arena;
	struct pairing *pairing;
	struct user_counts counts;
	struct user_thread *by_slot[AGENT_SLOTS];
	VEC(struct user_thread *) all;
	struct map processes; /* the latest, by id */
	VEC(struct task_event) forks; /* since the caller last emptied it */
	bool has_garbage; /* in some count */
};

/* Gives 0 for a count that is above the ticks there have been, and so is garbage. */
u64 threads_check_count(struct user_threads *threads, u64 count, u64 ticks);

/* Notes which have gone. A time that is taken after this is later than all their records. */
void threads_check(struct user_threads *threads);
/* Takes in those that were born by @ticks. Returns the time up to which all are known by name. */
u64 threads_discover(struct user_threads *threads, u64 ticks, bool is_last);
/* The slot has counted so many lost events in all. */
void thread_take_loss(struct user_threads *threads, struct user_thread *thread, u32 cpu,
		      struct fbtrace_gap all, u64 now);
/* Gives back the slots of those that have gone and have no blocks. */
void threads_reap(struct user_threads *threads, u64 now);
/* At the end, for those that are left. */
void threads_take_losses(struct user_threads *threads, u64 now);
void threads_free(struct user_threads *threads);

#endif
