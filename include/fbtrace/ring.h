/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The memory that the module shares with a recorder, and the records in it.
 *
 * Each CPU has one mapping: a control page, then two lanes. Code that runs in
 * an NMI writes the second lane and all other code the first, so that a lane
 * only ever has one writer. Positions count 64-bit words and never wrap.
 *
 * A third lane takes the updates of aggregations whose keys have a user stack,
 * which only the recorder can unwind. Not even a flight recorder overwrites it.
 *
 *	module					recorder
 *
 *	load tail, acquire	(A)		load head, acquire	(C)
 *	store records				load records
 *	store head, release	(B)		store tail, release	(D)
 *
 * B pairs with C, so the recorder sees whole records. D pairs with A, so the
 * module overwrites only what has been read.
 *
 * A flight recorder has no use for the tail. It overwrites its oldest records
 * unless the rings are held, and the commands that hold and release them take
 * the place of the barriers.
 */
#ifndef FBTRACE_RING_H
#define FBTRACE_RING_H

#include <linux/types.h>

/* The mmap offset of a CPU's ring is its number times this. */
#define FBTRACE_RING_STRIDE (1ULL << 32)

#define FBTRACE_RING_MIN (16U << 10)
#define FBTRACE_RING_MAX (1U << 30)

enum fbtrace_lane {
	FBTRACE_LANE_MAIN,
	FBTRACE_LANE_NMI,
	FBTRACE_LANES
};

/* A run of events for which there was no room. */
struct fbtrace_gap {
	__u64 count;
	__u64 first; /* clock readings */
	__u64 last;
};

struct fbtrace_lane_control {
	__u64 head;
	__u64 offset; /* of the lane in the mapping, in bytes */
	__u64 words; /* a power of two */

	/* Valid once the recording has stopped, or while its rings are held. */
	struct fbtrace_gap unmarked;
	__u64 window_start; /* of a flight recorder: the records from here can be read alone */
	__u64 window_end;
	__u64 reserved1[8];

	/* On its own cache line, and the only field that the module reads. */
	__u64 tail;
	__u64 reserved2[15];
};

struct fbtrace_ring_page {
	struct fbtrace_lane_control lanes[FBTRACE_LANES];
	struct fbtrace_lane_control updates;
};

/*
 * The tag holds an id above the record's length in words, header included.
 * Ids from FBTRACE_FIRST_SITE up name the site that fired; the data is then
 * the argument or return registers.
 */
struct fbtrace_record {
	__u32 tag;
	__u32 delta; /* clock ticks since the lane's previous record */
	__u64 data[];
};

#define FBTRACE_TAG(id, words) ((__u32)(id) << 8 | (words))
#define FBTRACE_TAG_ID(tag) ((tag) >> 8)
#define FBTRACE_TAG_WORDS(tag) ((tag)&0xff)

enum fbtrace_record_id {
	FBTRACE_REC_PAD, /* nothing more up to the end of the lane's memory */
	FBTRACE_REC_TIME, /* the clock reading that later deltas add to */
	FBTRACE_REC_TASK, /* struct fbtrace_task: who runs from here on */
	FBTRACE_REC_CONTEXT, /* enum fbtrace_context: the task is the same */
	FBTRACE_REC_LOST, /* struct fbtrace_gap */
	FBTRACE_REC_MISSED, /* a return site's id: this call's return will not be seen */
	FBTRACE_REC_EXIT, /* the key of a task that is gone */
	FBTRACE_REC_RICH, /* struct fbtrace_rich: an event with fields */
	FBTRACE_REC_SWITCH_OUT, /* struct fbtrace_switch */
	FBTRACE_REC_SWITCH_IN,
	FBTRACE_REC_WAKE, /* struct fbtrace_wake */
	FBTRACE_REC_TYPED, /* a typed event: a word with its type's id, then a field for each value */
	FBTRACE_REC_OVERWRITTEN, /* in a snapshot: this lane has nothing before this clock reading */
	FBTRACE_REC_OPEN, /* as RICH, with an entry's site: a call that was held back has not returned */
	FBTRACE_REC_RUN, /* struct fbtrace_run */
	FBTRACE_REC_UNWOUND, /* an entry site's id: an exception or a longjmp has left that call */
	FBTRACE_FIRST_SITE = 64,
	FBTRACE_LAST_SITE = 0xffffff
};

enum fbtrace_context {
	FBTRACE_CONTEXT_TASK,
	FBTRACE_CONTEXT_SOFTIRQ,
	FBTRACE_CONTEXT_IRQ,
	FBTRACE_CONTEXT_NMI,
	FBTRACE_CONTEXTS
};

/* Written whenever the task has been off this CPU since its last record. */
struct fbtrace_task {
	__u32 key; /* the thread id in the initial namespace */
	__u32 context;
	__u32 pid; /* in the recorder's namespace; 0 if it cannot see the task */
	__u32 tid;
	char comm[16];
};

enum fbtrace_task_state {
	FBTRACE_TASK_RUNNABLE, /* it was preempted, or it yielded */
	FBTRACE_TASK_SLEEPING,
	FBTRACE_TASK_BLOCKED, /* asleep and deaf to signals, as for a disk or a mutex */
	FBTRACE_TASK_STATES
};

/* This and the next name their own tasks, and leave the lane's as it is. */
struct fbtrace_switch {
	__u32 key;
	__u32 state; /* of a task that leaves the CPU */
	__u64 counters[];
};

struct fbtrace_wake {
	__u32 key;
	__u32 reserved;
	struct fbtrace_task waker;
};

/* A time on this CPU that no switch tells of. If both numbers are 0, it is just beginning. */
struct fbtrace_run {
	struct fbtrace_task task;
	__u64 began; /* ticks before the record */
	__u64 ended;
};

/*
 * RICH and OPEN are longer than their tags say: @words more follow. They are the
 * event's values, as many as @tag counts after a header, and then fields.
 */
struct fbtrace_rich {
	__u32 tag; /* as the event would have had alone */
	__u32 words;
};

#define FBTRACE_MAX_ARGS 6
#define FBTRACE_MAX_RESULTS 2

#endif
