/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * What a recording remembers of a thread between events. Only the thread itself
 * changes it, and brings the stock of whoever it runs as.
 */
#ifndef FBT_CORE_THREADS_H
#define FBT_CORE_THREADS_H

#include <fbtrace/field.h>
#include <fbtrace/ring.h>

#include "core/cells.h"

#define FBT_THREAD_BUCKET_BITS 14
/* More than any stack can hold, so only calls whose returns are not probed come to this. */
#define FBT_MAX_OPEN_CALLS 4096

/* What is the same in most frames of one probe, and so is copied as a whole. */
struct fbt_frame_facts {
	u32 site; /* of the entry */
	u8 nr_args; /* that were saved */
	u8 nr_counters;
	bool is_new_call;

	struct fbt_held {
		u16 output_words;
		u16 sample_words;
		u8 shown_args;
		u8 unread_pointers;
		u8 exit_status;
		u8 records : 1;
		u8 snapshot : 1;
		u8 exits : 1;
	} held;
};

/* A call in progress, whose return wants to know of its entry. */
struct fbt_frame {
	struct fbt_cell cell; /* its chain has what is held back: the output, and then a sample */
	struct fbt_frame *outer;
	u64 call; /* see fbt_call_id */
	u64 time;
	struct fbt_frame_facts facts;
	struct fbt_where {
		u32 cpu;
		u32 context; /* enum fbtrace_context */
	} where;
	u64 args[FBTRACE_MAX_ARG_WORDS];
	u64 counters[FBTRACE_MAX_COUNTERS];
	const struct fbt_thread *thread;
};

/* Unique within a thread. A chain of tail calls has one stack pointer. */
static inline u64 fbt_call_id(unsigned long function, const unsigned long *sp)
{
	return function << 32 | (u32)(unsigned long)sp;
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
	struct fbtrace_task task; /* as of its last frame that stays open, or later */
};

struct fbt_threads {
	struct fbt_cells cells;
	struct fbt_thread *buckets[1 << FBT_THREAD_BUCKET_BITS];
};

static inline void fbt_frame_link(struct fbt_thread *thread, struct fbt_frame *frame, u64 call)
{
	frame->outer = thread->frames;
	frame->call = call;
	frame->thread = thread;
	thread->frames = frame;
	thread->nr_frames++;
}

static inline struct fbt_frame *fbt_frame_unlink(struct fbt_thread *thread)
{
	struct fbt_frame *frame = thread->frames;

	WRITE_ONCE(frame->cell.stamp, (frame->cell.stamp + 1) & ~1ULL);
	smp_wmb(); /* whoever copies it sees that, or none of its next use */
	thread->frames = frame->outer;
	thread->nr_frames--;
	return frame;
}

/* These two return NULL if the key, which is not 0, has none or can get none. */
struct fbt_thread *fbt_thread_find(struct fbt_threads *threads, unsigned long key);
struct fbt_thread *fbt_thread_claim(struct fbt_threads *threads, struct fbt_stock *stock,
				    unsigned long key);
/* It will not run again. @thread may be NULL. */
void fbt_thread_release(struct fbt_threads *threads, struct fbt_stock *stock,
			struct fbt_thread *thread);

struct fbt_frame *fbt_frame_push(struct fbt_threads *threads, struct fbt_stock *stock,
				 struct fbt_thread *thread, u64 call);
/* Makes it the innermost, by forgetting the calls within it, whose returns were not seen. */
struct fbt_frame *fbt_frame_find(struct fbt_threads *threads, struct fbt_stock *stock,
				 struct fbt_thread *thread, u64 call);
void fbt_frame_pop(struct fbt_threads *threads, struct fbt_stock *stock, struct fbt_thread *thread);

#endif
