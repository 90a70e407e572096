// SPDX-License-Identifier: GPL-2.0
/*
 * Interrupts nest properly within the task that they hit, and a few functions
 * start in one context and return in another, so a thread has one stack for all
 * contexts. Depth is counted for each context apart.
 */
#include "trace/calls.h"

struct walk {
	visit_fn *visit;
	void *data;
	bool stopped;
	struct events *events;
	u64 unsettled; /* from this time on, a trace that was cut may lack any lane */

	struct map threads;
	struct thread *recent;
	u64 recent_key;
	u64 nr_threads, nr_calls;
	u64 lost_until[FBTRACE_LANES];
};

static void emit(struct walk *walk, const struct step *step)
{
	/* A view that has had enough still needs to free its threads. */
	if (!walk->stopped || step->kind == STEP_THREAD_END)
		walk->stopped |= !walk->visit(walk->data, step);
}

static u64 thread_key(u32 task, u32 cpu, enum fbtrace_lane lane)
{
	return (u64)lane << 48 | (task ? task : (u64)(cpu + 1) << 32);
}

static struct thread *thread_of(struct walk *walk, const struct event *event)
{
	u64 key = thread_key(event->task->key, event->cpu, event->lane);

	if (walk->recent && walk->recent_key == key)
		return walk->recent;
	walk->recent_key = key;
	walk->recent = map_get(&walk->threads, key);
	if (!walk->recent) {
		walk->recent = xzalloc(sizeof(*walk->recent));
		walk->recent->lane = event->lane;
		walk->recent->number = ++walk->nr_threads;
		map_set(&walk->threads, key, walk->recent);
	}
	return walk->recent;
}

static struct frame *top_frame(const struct thread *thread)
{
	return thread->frames.count ? &thread->frames.items[thread->frames.count - 1] : NULL;
}

/* Completes @step from the top frame, which it closes. */
static void close_frame(struct walk *walk, struct thread *thread, struct step step)
{
	const struct frame *frame = &thread->frames.items[--thread->frames.count];

	if (frame->folded)
		return;
	step.thread = thread;
	step.function = frame->function;
	step.call = frame->call;
	step.context = frame->context;
	step.depth = --thread->depths[frame->context];
	step.timed = step.kind == STEP_RETURN;
	if (step.timed && step.event->time > frame->start)
		step.duration = step.event->time - frame->start;
	emit(walk, &step);
}

static void abandon_down_to(struct walk *walk, struct thread *thread, size_t count,
			    enum abandon_reason reason)
{
	while (thread->frames.count > count)
		close_frame(walk, thread, (struct step){ .kind = STEP_ABANDON, .reason = reason });
}

/* The end of an interrupt runs with the count already lowered, yet is no part of the task. */
static enum fbtrace_context context_of(const struct thread *thread, const struct event *event)
{
	const struct frame *caller = top_frame(thread);

	if (event->task->context != FBTRACE_CONTEXT_TASK)
		return event->task->context;
	if (event->site->function->enters_irq)
		return FBTRACE_CONTEXT_IRQ;
	return caller ? caller->context : FBTRACE_CONTEXT_TASK;
}

static struct step new_call(struct walk *walk, struct thread *thread, const struct event *event,
			    enum step_kind kind)
{
	enum fbtrace_context context = context_of(thread, event);

	return (struct step){
		.kind = kind,
		.event = event,
		.thread = thread,
		.function = event->site->function,
		.call = ++walk->nr_calls,
		.context = context,
		.depth = thread->depths[context],
	};
}

static bool is_part_of(const struct function *function, const struct function *caller)
{
	return function->is_part && !caller->is_part && !strcmp(caller->name, function->name);
}

static bool is_paired(const struct event *event)
{
	return event->site->function->points == FBTRACE_BOTH_POINTS || event->whole;
}

static void enter(struct walk *walk, struct thread *thread, const struct event *event)
{
	const struct function *function = event->site->function;
	bool paired = is_paired(event);
	struct frame frame = { .function = function, .start = event->time };
	const struct frame *caller;
	struct step step;

	if (thread->frames.count == CALLS_MAX_DEPTH)
		abandon_down_to(walk, thread, 0, ABANDON_SKIPPED);
	caller = top_frame(thread);
	if (paired && thread->frames.count && is_part_of(function, caller->function)) {
		frame.folded = true;
		frame.context = caller->context;
		*vec_add(&thread->frames) = frame;
		return;
	}

	step = new_call(walk, thread, event, paired ? STEP_ENTER : STEP_LONE_ENTRY);
	if (paired) {
		frame.call = step.call;
		frame.context = step.context;
		*vec_add(&thread->frames) = frame;
		thread->depths[step.context]++;
	}
	emit(walk, &step);
}

static void leave(struct walk *walk, struct thread *thread, const struct event *event)
{
	const struct function *function = event->site->function;
	struct step step = { .event = event, .reason = ABANDON_MISSED };
	size_t count = is_paired(event) ? thread->frames.count : 0;

	while (count && thread->frames.items[count - 1].function != function)
		count--;
	if (!count) {
		step = new_call(walk, thread, event, STEP_LONE_RETURN);
		step.timed = event->entry_time && event->entry_time <= event->time;
		step.duration = step.timed ? event->time - event->entry_time : 0;
		emit(walk, &step);
		return;
	}
	abandon_down_to(walk, thread, count, ABANDON_SKIPPED);
	step.kind = event->kind == EVENT_MISSED ? STEP_ABANDON : STEP_RETURN;
	close_frame(walk, thread, step);
}

static void resume(struct walk *walk, struct thread *thread, const struct event *event)
{
	struct fbtrace_task before = thread->task;

	/*
	 * If events were lost on any CPU while the task was out of sight, some
	 * may be its own. Its next return could then belong to a later call of
	 * the same function, and pairing the two would invent a duration.
	 */
	if (walk->lost_until[event->lane] >= thread->last_time || event->time > walk->unsettled)
		abandon_down_to(walk, thread, 0, ABANDON_LOST);

	thread->task = *event->task;
	/* In a pid namespace, a task loses its number just before it ends. */
	if (!thread->task.tid) {
		thread->task.pid = before.pid;
		thread->task.tid = before.tid;
	}
}

static void take_call_event(struct walk *walk, const struct event *event)
{
	struct thread *thread = thread_of(walk, event);

	if (event->resumed || !thread->last_time)
		resume(walk, thread, event);
	thread->cpu = event->cpu;
	thread->last_time = event->time;
	if (event->kind == EVENT_ENTRY)
		enter(walk, thread, event);
	else
		leave(walk, thread, event);
}

static void end_thread(struct walk *walk, struct thread *thread)
{
	bool after_gap = walk->lost_until[thread->lane] >= thread->last_time;

	abandon_down_to(walk, thread, 0, after_gap ? ABANDON_LOST : ABANDON_OPEN);
	emit(walk, &(struct step){ .kind = STEP_THREAD_END, .thread = thread });
	free(thread->frames.items);
	free(thread);
}

static void take_exit(struct walk *walk, const struct event *event)
{
	for (enum fbtrace_lane lane = 0; lane < FBTRACE_LANES; lane++) {
		u64 key = thread_key(event->exited, event->cpu, lane);
		struct thread *thread = map_get(&walk->threads, key);

		if (thread) {
			map_remove(&walk->threads, key);
			end_thread(walk, thread);
		}
	}
	walk->recent = NULL;
}

static void take_loss(struct walk *walk, const struct event *event)
{
	if (walk->lost_until[event->lane] < event->lost_until)
		walk->lost_until[event->lane] = event->lost_until;
	emit(walk, &(struct step){ .kind = STEP_LOST, .event = event });
}

static int by_appearance(const void *a, const void *b)
{
	const struct thread *x = *(struct thread *const *)a, *y = *(struct thread *const *)b;

	return (x->number > y->number) - (x->number < y->number);
}

static void end_all_threads(struct walk *walk)
{
	VEC(struct thread *) threads = {};

	map_for_each(entry, &walk->threads)
		*vec_add(&threads) = entry->value;
	if (threads.count)
		qsort(threads.items, threads.count, sizeof(struct thread *), by_appearance);
	vec_for_each(thread, &threads)
		end_thread(walk, *thread);
	free(threads.items);
	map_free(&walk->threads);
}

struct walk *calls_begin(struct trace *trace, visit_fn *visit, void *data)
{
	struct walk *walk = xzalloc(sizeof(*walk));

	walk->visit = visit;
	walk->data = data;
	walk->events = events_open(trace);
	if (trace->complete)
		walk->unsettled = ~0ULL;
	else if (trace->settled)
		walk->unsettled = clock_to_ns(&trace->clock, trace->settled);
	return walk;
}

bool calls_continue(struct walk *walk)
{
	const struct event *event;

	while (!walk->stopped && (event = events_next(walk->events))) {
		if (event->kind == EVENT_LOST)
			take_loss(walk, event);
		else if (event->kind == EVENT_EXIT)
			take_exit(walk, event);
		else
			take_call_event(walk, event);
	}
	return !walk->stopped;
}

void calls_end(struct walk *walk)
{
	events_finish(walk->events);
	calls_continue(walk);
	end_all_threads(walk);
	events_close(walk->events);
	free(walk);
}

void calls_walk(struct trace *trace, visit_fn *visit, void *data)
{
	calls_end(calls_begin(trace, visit, data));
}
