/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a recording remembers of a task between events. Only the task itself
 * changes it. An NMI could land halfway through a change, so it counts as a
 * thread of its own, and an NMI within another has none.
 */
#ifndef FBT_FIRE_THREADS_H
#define FBT_FIRE_THREADS_H

#include <linux/sched.h>

#include <fbtrace/field.h>

#include "fire/cells.h"
#include "fire/clock.h"

#define FBT_THREAD_BUCKET_BITS 14

/* A call in progress, whose return wants to know of its entry. */
struct fbt_frame {
	struct fbt_cell cell; /* its chain has what is held back: the output, and then a sample */
	struct fbt_frame *outer;
	u64 call; /* see fbt_call_id */
	u32 site; /* of the entry */
	u16 cpu;
	u8 nr_args; /* that were saved */
	u8 nr_counters : 7;
	u8 is_new_call : 1;
	u64 time;
	u64 passed;
	u64 args[FBTRACE_MAX_ARG_WORDS];
	u64 counters[FBTRACE_MAX_COUNTERS];

	/* Of a call that is held back. */
	struct fbtrace_task task;
	struct fbt_held {
		u16 output_words;
		u16 sample_words;
		u8 shown_args;
		u8 unread_strings;
		u8 exit_status;
		u8 records : 1;
		u8 snapshot : 1;
		u8 exits : 1;
	} held;
};

/* Unique within a thread. A chain of tail calls has one stack pointer. */
static inline u64 fbt_call_id(unsigned long function, const unsigned long *sp)
{
	return function << 32 | (u32)(unsigned long)sp;
}

/* In nanoseconds. */
static inline u64 fbt_frame_age(const struct fbt_frame *frame, const struct fbt_clock *clock,
				u64 ticks)
{
	return max_t(s64, fbt_clock_passed(clock, ticks) - frame->passed, 0);
}

/* The head of a split function was called, and may yet call its part. */
struct fbt_mark {
	struct fbt_cell cell;
	struct fbt_mark *outer;
	unsigned long *sp;
	unsigned long caller;
	u32 family;
	enum fbtrace_context context;
};

struct fbt_thread {
	struct fbt_cell cell;
	struct fbt_thread *next; /* in the bucket, which it never leaves */
	unsigned long key; /* 0 while it is free for another task */
	unsigned int depth; /* in the graph; 0 outside */
	unsigned int nr_frames;
	struct fbt_frame *frames; /* these two start with the innermost */
	struct fbt_mark *marks;
};

struct fbt_threads {
	struct fbt_cells cells;
	struct fbt_stock __percpu *stocks; /* one for each lane */
	struct fbt_thread *buckets[1 << FBT_THREAD_BUCKET_BITS];
};

static inline struct fbt_stock *fbt_stock_of(struct fbt_threads *threads, u32 context)
{
	return raw_cpu_ptr(threads->stocks) + fbt_lane_of(context);
}

static inline void *fbt_threads_take(struct fbt_threads *threads, u32 context)
{
	return fbt_cell_take(&threads->cells, fbt_stock_of(threads, context));
}

static inline void fbt_threads_give(struct fbt_threads *threads, struct fbt_cell *cell, u32 context)
{
	fbt_cell_give(&threads->cells, fbt_stock_of(threads, context), cell);
}

/* These return NULL if the task has none, or can get none. @threads may be NULL. */
struct fbt_thread *fbt_thread_find(struct fbt_threads *threads, const struct task_struct *task,
				   u32 context);
struct fbt_thread *fbt_thread_claim(struct fbt_threads *threads, const struct task_struct *task,
				    u32 context);
/* The task will not run again. */
void fbt_threads_release(struct fbt_threads *threads, const struct task_struct *task);

struct fbt_frame *fbt_frame_push(struct fbt_threads *threads, struct fbt_thread *thread, u64 call,
				 u32 context);
/* Makes it the innermost, by forgetting the calls within it, whose returns were not seen. */
struct fbt_frame *fbt_frame_find(struct fbt_threads *threads, struct fbt_thread *thread, u64 call,
				 u32 context);
void fbt_frame_pop(struct fbt_threads *threads, struct fbt_thread *thread, u32 context);

#endif
