/* SPDX-License-Identifier: GPL-2.0 */
/* The open calls of one thread, in a walk that calls.c drives. */
#ifndef TRACE_STACK_H
#define TRACE_STACK_H

#include "trace/filter.h"
#include "trace/step.h"

struct frame {
	const struct function *function;
	u64 call;
	u8 context;
	bool wanted; /* by the filters that choose whole calls */
	bool shown; /* its entry was a step */
	bool folded; /* into its caller, of which it is only a part */
	bool unseen; /* its entry was not recorded, so it is here only for its costs */
	bool recurses; /* so @inner is set */
	bool is_itemised; /* until then, all of @start and @children but their times is left out */
	u64 shown_children;
	struct cost start, children, inner;
};

struct stack {
	struct thread thread;
	VEC(struct frame) frames;
	struct meter meter;
	bool task_kept;
	unsigned int roots; /* open calls of the filter's roots */
	unsigned int levels[FBTRACE_CONTEXTS]; /* of wanted calls */
	unsigned int veils[FBTRACE_CONTEXTS]; /* open calls that hide what is within them */
};

struct walk {
	visit_fn *visit;
	void *data;
	bool stopped;
	const struct filter *filter; /* or NULL */
	bool shows_hidden, shows_all_pauses;
	struct text slow_calls; /* a bit for each call number, if the filter asks for them */

	struct trace *trace;
	size_t size, room; /* the memory of the threads, and how much they may have */
	struct events *events;
	u64 now;
	u64 unsettled; /* from this time on, a trace that was cut may lack any lane */
	struct map stacks;
	struct stack *recent;
	u64 recent_key;
	u64 nr_threads, nr_calls;
	VEC(u32) open; /* calls in all threads, by the index of the function's original */
	u64 lost_until[FBTRACE_LANES];
	struct costs mere_time; /* lent to the step of a call that cost nothing else */
};

static inline void walk_emit(struct walk *walk, const struct step *step)
{
	/* A view that has had enough still needs to free its threads. */
	if ((!walk->stopped && (!step->hidden || walk->shows_hidden)) ||
	    step->kind == STEP_THREAD_END)
		walk->stopped |= !walk->visit(walk->data, step);
}

/* Comes before anything but the time changes on the meter. Most calls see no such change. */
void stack_itemise(struct stack *stack);
void stack_enter(struct walk *walk, struct stack *stack, const struct event *event);
void stack_enter_unseen(struct walk *walk, struct stack *stack, const struct event *event);
void stack_leave(struct walk *walk, struct stack *stack, const struct event *event);
void stack_instant(struct walk *walk, struct stack *stack, const struct event *event);
void stack_pause(struct walk *walk, struct stack *stack);
void stack_abandon(struct walk *walk, struct stack *stack, size_t down_to,
		   enum abandon_reason reason);

#endif
