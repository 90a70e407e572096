/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Pairing entries with returns. Broken nesting is repaired here and nowhere
 * else: a view sees every STEP_ENTER closed, innermost first, by a STEP_RETURN
 * or a STEP_ABANDON.
 */
#ifndef TRACE_CALLS_H
#define TRACE_CALLS_H

#include "trace/events.h"

#define CALLS_MAX_DEPTH 4096

struct frame {
	const struct function *function;
	u64 call;
	u64 start;
	u8 context;
	bool folded; /* into its caller, of which it is only a part */
};

/* A task, or the NMIs that hit it. Each CPU's idle task is a thread of its own. */
struct thread {
	struct fbtrace_task task; /* as last seen */
	u32 cpu;
	enum fbtrace_lane lane;
	u64 last_time;
	u64 number; /* in order of appearance */
	VEC(struct frame) frames;
	unsigned int depths[FBTRACE_CONTEXTS];
	void *view; /* the visitor's; it is told by STEP_THREAD_END when to free it */
};

enum step_kind {
	STEP_ENTER,
	STEP_RETURN,
	STEP_LONE_ENTRY, /* of a function whose returns were not probed */
	STEP_LONE_RETURN, /* whose entry was not probed, was lost, or came before the start */
	STEP_ABANDON,
	STEP_LOST,
	STEP_THREAD_END,
};

enum abandon_reason {
	ABANDON_OPEN, /* the trace or the task ended first */
	ABANDON_LOST, /* the return may be among lost events */
	ABANDON_MISSED, /* the module could not catch the return */
	ABANDON_SKIPPED, /* a caller returned first */
};

struct step {
	enum step_kind kind;
	const struct event *event; /* NULL for STEP_THREAD_END and most abandoned calls */
	struct thread *thread; /* NULL for STEP_LOST */
	const struct function *function;
	u64 call;
	bool timed; /* a STEP_RETURN, or a lone one that knows its entry */
	u64 duration;
	unsigned int depth; /* among the thread's calls in the same context */
	enum fbtrace_context context;
	enum abandon_reason reason;
};

/* Returns false to end the walk early. */
typedef bool visit_fn(void *data, const struct step *step);

void calls_walk(struct trace *trace, visit_fn *visit, void *data);

/* The same in parts, for a live trace. A part returns false if the visitor has had enough. */
struct walk *calls_begin(struct trace *trace, visit_fn *visit, void *data);
bool calls_continue(struct walk *walk);
void calls_end(struct walk *walk);

#endif
