/* SPDX-License-Identifier: GPL-2.0 */
/* What a walk over the calls shows its visitor. */
#ifndef TRACE_STEP_H
#define TRACE_STEP_H

#include "trace/meter.h"

#define CALLS_MAX_DEPTH (1U << 20)
/* How far out a return looks for its entry. No kernel stack is deeper, and a user call is told when it is left. */
#define CALLS_MAX_SKIPPED 4096

/* A task, or the NMIs that hit it. Each CPU's idle task is a thread of its own. */
struct thread {
	struct fbtrace_task task; /* as last seen */
	u32 cpu;
	enum fbtrace_lane lane;
	u64 last_time;
	u64 number; /* in order of appearance */
	unsigned int depths[FBTRACE_CONTEXTS]; /* of the calls that the visitor has open */
	void *view; /* the visitor's; it is told by STEP_THREAD_END when to free it */
	size_t view_size, *walk_size;
};

/* A visitor that keeps more than a few words for each open call says how much it has in all. */
static inline void thread_set_view_size(struct thread *thread, size_t size)
{
	*thread->walk_size += size - thread->view_size;
	thread->view_size = size;
}

enum step_kind {
	STEP_ENTER,
	STEP_RETURN,
	STEP_LONE_ENTRY, /* of a function whose returns were not probed */
	STEP_LONE_RETURN, /* whose entry was not probed, lost, filtered out, or before the start */
	STEP_ABANDON,
	STEP_INSTANT, /* an event that is no end of a call */
	STEP_PAUSE, /* the thread was off the CPU, inside an open call; comes when that ends */
	STEP_LOST,
	STEP_THREAD_END,
};

enum abandon_reason {
	ABANDON_OPEN, /* the trace or the task ended first */
	ABANDON_LOST, /* the return may be among lost events */
	ABANDON_MISSED, /* the module could not catch the return */
	ABANDON_SKIPPED, /* a caller returned first */
	ABANDON_UNWOUND, /* by an exception or a longjmp */
	ABANDON_FILTERED, /* the return is outside the filter */
};

/* Over a walk, each of these adds up with nothing counted twice. */
struct costs {
	struct cost total; /* less the calls of the same function within it that had steps */
	struct cost self; /* less every call and interrupt within it, filtered out or not */
	u64 shown_self; /* the time, less only the calls within it that had steps */
	bool is_mere_time; /* if set, the rest of each cost is 0 */
	u64 asleep, waiting; /* in the whole duration, which under recursion does not add up */
};

struct step {
	enum step_kind kind;
	unsigned int depth; /* among the thread's calls in the same context */
	enum fbtrace_context context;
	enum abandon_reason reason;
	const struct event *event; /* NULL for a pause, a thread's end and most abandoned calls */
	struct thread *thread; /* NULL for STEP_LOST */
	const struct function *function; /* of a call */
	u64 call;
	bool timed; /* a STEP_RETURN, or a lone one that knows its entry */
	bool hidden; /* only in calls_walk_all: the filter would have left it out */
	bool entry_filtered; /* is why this return is a lone one */
	u64 duration; /* if it is timed */
	u64 so_far; /* if it is open */
	union { /* any larger, and a compiler clears the whole with a slow string instruction */
		const struct costs *costs; /* if it is timed */
		const struct pause *pause;
	};
};

/* The call had not returned when the trace or its task ended. */
static inline bool step_is_open(const struct step *step)
{
	return step->kind == STEP_ABANDON ? step->reason == ABANDON_OPEN :
					    step->event && step->event->kind == EVENT_OPEN;
}

/* Returns false to end the walk early. */
typedef bool visit_fn(void *data, const struct step *step);

#endif
