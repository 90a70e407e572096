// SPDX-License-Identifier: GPL-2.0
/* Handing each event to its thread's stack, and deciding when a stack can no longer be trusted. */
#include "base/bits.h"
#include "trace/calls.h"
#include "trace/stack.h"

/* With its place in the table, and what any view keeps for it. */
#define THREAD_SIZE (sizeof(struct stack) + 512)

static u64 thread_key(u32 task, u32 cpu, enum fbtrace_lane lane)
{
	return (u64)lane << 48 | (task ? task : (u64)(cpu + 1) << 32);
}

static NOINLINE struct stack *find_stack(struct walk *walk, const struct event *event, u64 key)
{
	walk->recent_key = key;
	walk->recent = map_get(&walk->stacks, key);
	if (!walk->recent) {
		walk->recent = xzalloc(sizeof(*walk->recent));
		walk->recent->thread.lane = event->lane;
		walk->recent->thread.number = ++walk->nr_threads;
		walk->recent->thread.walk_size = &walk->size;
		walk->size += THREAD_SIZE;
		map_set(&walk->stacks, key, walk->recent);
	}
	return walk->recent;
}

static inline struct stack *stack_of(struct walk *walk, const struct event *event)
{
	u64 key = thread_key(event->task->key, event->cpu, event->lane);

	return walk->recent && walk->recent_key == key ? walk->recent :
							 find_stack(walk, event, key);
}

/*
 * If events were lost on any CPU while the task was out of sight, some may be
 * its own. Its next return could then belong to a later call of the same
 * function, and pairing the two would invent a duration.
 */
static bool may_have_lost(const struct walk *walk, const struct thread *thread)
{
	return walk->lost_until[thread->lane] >= thread->last_time;
}

static NOINLINE void resume(struct walk *walk, struct stack *stack, const struct event *event)
{
	struct thread *thread = &stack->thread;
	struct fbtrace_task before = thread->task;

	if (may_have_lost(walk, thread) || event->time > walk->unsettled)
		stack_abandon(walk, stack, 0, ABANDON_LOST);

	thread->task = *event->task;
	/* In a pid namespace, a task loses its number just before it ends. */
	if (!thread->task.tid) {
		thread->task.pid = before.pid;
		thread->task.tid = before.tid;
	}
	stack->task_kept = walk->filter && filter_keeps_task(walk->filter, &thread->task);
	walk->trace->met_a_task |= walk->filter != NULL;
	walk->trace->kept_a_task |= stack->task_kept;
}

static void take_own_event(struct walk *walk, const struct event *event)
{
	struct stack *stack = stack_of(walk, event);

	if (event->resumed || !stack->thread.last_time)
		resume(walk, stack, event);
	stack->thread.cpu = event->cpu;
	stack->thread.last_time = event->time;
	if (event->kind == EVENT_OPEN || event->nr_counters)
		stack_itemise(stack);
	if (event->kind == EVENT_OPEN && meter_end_pause(&stack->meter, event->time, true))
		stack_pause(walk, stack);
	meter_run(&stack->meter, event);
	if (event->kind == EVENT_ENTRY)
		stack_enter(walk, stack, event);
	else if (event_ends_call(event))
		stack_leave(walk, stack, event);
	else if (event->kind == EVENT_UNSEEN_ENTRY)
		stack_enter_unseen(walk, stack, event);
	else
		stack_instant(walk, stack, event);
}

static void take_scheduling(struct walk *walk, const struct event *event)
{
	struct stack *stack =
		map_get(&walk->stacks, thread_key(event->key, event->cpu, FBTRACE_LANE_MAIN));

	/* A task may be off the CPU before it has had any event. */
	if (!stack && walk->shows_all_pauses && event->kind == EVENT_SWITCH_OUT &&
	    event->key == event->task->key) {
		stack = stack_of(walk, event);
		stack->thread.last_time = event->time;
		resume(walk, stack, event);
	}
	if (!stack)
		return;
	stack_itemise(stack);
	if (!meter_schedule(&stack->meter, event))
		return;
	if (!may_have_lost(walk, &stack->thread))
		stack_pause(walk, stack);
	stack->meter.pause.has_waker = false;
}

static void end_thread(struct walk *walk, struct stack *stack)
{
	bool after_gap = may_have_lost(walk, &stack->thread);

	stack_itemise(stack);
	if (!after_gap && meter_end_pause(&stack->meter, walk->now, true))
		stack_pause(walk, stack);
	stack_abandon(walk, stack, 0, after_gap ? ABANDON_LOST : ABANDON_OPEN);
	walk_emit(walk, &(struct step){ .kind = STEP_THREAD_END, .thread = &stack->thread });
	walk->size -= THREAD_SIZE + stack->frames.capacity * sizeof(struct frame) +
		      stack->thread.view_size;
	free(stack->frames.items);
	free(stack);
}

static void take_exit(struct walk *walk, const struct event *event)
{
	for (enum fbtrace_lane lane = 0; lane < FBTRACE_LANES; lane++) {
		u64 key = thread_key(event->key, event->cpu, lane);
		struct stack *stack = map_get(&walk->stacks, key);

		if (stack) {
			map_remove(&walk->stacks, key);
			stack->meter.paused = false;
			end_thread(walk, stack);
		}
	}
	walk->recent = NULL;
}

static void take_gap(struct walk *walk, const struct event *event)
{
	struct step step = { .kind = STEP_LOST, .event = event };

	if (walk->lost_until[event->lane] < event->lost_until)
		walk->lost_until[event->lane] = event->lost_until;
	step.hidden = walk->filter &&
		      !filter_keeps_span(walk->filter, event->cpu, event->time, event->lost_until);
	if (event->kind == EVENT_LOST)
		walk_emit(walk, &step);
}

static int by_appearance(const void *a, const void *b)
{
	u64 x = (*(struct stack *const *)a)->thread.number;
	u64 y = (*(struct stack *const *)b)->thread.number;

	return (x > y) - (x < y);
}

static void end_all_threads(struct walk *walk)
{
	VEC(struct stack *) stacks = {};

	map_for_each(entry, &walk->stacks)
		*vec_add(&stacks) = entry->value;
	vec_sort(&stacks, by_appearance);
	vec_for_each(stack, &stacks)
		end_thread(walk, *stack);
	free(stacks.items);
	map_free(&walk->stacks);
	walk->recent = NULL;
}

static NOINLINE void make_room(struct walk *walk)
{
	walk->trace->outgrown = OUTGROWN_CALLS;
	end_all_threads(walk);
}

static struct walk *new_walk(struct trace *trace, visit_fn *visit, void *data)
{
	struct walk *walk = xzalloc(sizeof(*walk));

	walk->visit = visit;
	walk->mere_time.is_mere_time = true;
	walk->data = data;
	walk->trace = trace;
	walk->room = trace_room(trace);
	walk->events = events_open(trace);
	if (trace->complete)
		walk->unsettled = ~0ULL;
	else if (trace->settled)
		walk->unsettled = clock_to_ns(&trace->clock, trace->settled);
	return walk;
}

struct scout {
	u64 threshold;
	struct text slow_calls;
};

/* A call that is still open has been slow enough if it has gone on for that long. */
static bool note_slow_call(void *data, const struct step *step)
{
	struct scout *scout = data;
	u64 duration = step->timed ? step->duration : step->so_far;

	if (step->kind == STEP_ABANDON && step->reason != ABANDON_OPEN) {
		const struct stack *stack = (const struct stack *)step->thread;
		u64 start = stack->frames.items[stack->frames.count].start.time;

		duration = stack->thread.last_time > start ? stack->thread.last_time - start : 0;
	}
	if (duration >= scout->threshold)
		bits_set(&scout->slow_calls, step->call);
	return true;
}

/* An entry must be shown or not before its duration is known, which takes a pass of its own. */
static struct text find_slow_calls(struct trace *trace)
{
	struct scout scout = { .threshold = trace->filter->slower_than };
	size_t damage = trace_begin_rehearsal(trace);

	calls_end(new_walk(trace, note_slow_call, &scout));
	trace->damage = damage;
	return scout.slow_calls;
}

struct walk *calls_begin(struct trace *trace, visit_fn *visit, void *data)
{
	struct text slow_calls = {};
	struct walk *walk;

	if (trace->filter && trace->filter->slower_than)
		slow_calls = find_slow_calls(trace);
	walk = new_walk(trace, visit, data);
	walk->filter = trace->filter;
	walk->slow_calls = slow_calls;
	return walk;
}

bool calls_continue(struct walk *walk)
{
	const struct event *event;

	while (!walk->stopped && (event = events_next(walk->events))) {
		walk->now = event->time;
		if (event_is_own(event) || event->kind == EVENT_UNSEEN_ENTRY)
			take_own_event(walk, event);
		else if (event->kind == EVENT_LOST || event->kind == EVENT_OVERWRITTEN)
			take_gap(walk, event);
		else if (event->kind == EVENT_EXIT)
			take_exit(walk, event);
		else
			take_scheduling(walk, event);
		if (walk->size > walk->room)
			make_room(walk);
	}
	return !walk->stopped;
}

/* A recording may have gone on for long after its last event. */
static u64 time_of_end(struct trace *trace)
{
	return trace->settled ? clock_to_ns(&trace->clock, trace->settled) : 0;
}

void calls_show_all_pauses(struct walk *walk)
{
	/* Earlier recorders left out the switches of a task until it had had an event. */
	walk->shows_all_pauses = walk->trace->version > 2;
}

void calls_end(struct walk *walk)
{
	events_finish(walk->events);
	calls_continue(walk);
	if (walk->trace->complete && walk->now < time_of_end(walk->trace))
		walk->now = time_of_end(walk->trace);
	end_all_threads(walk);
	events_close(walk->events);
	text_free(&walk->slow_calls);
	free(walk->open.items);
	free(walk);
}

void calls_walk(struct trace *trace, visit_fn *visit, void *data)
{
	calls_end(calls_begin(trace, visit, data));
}

void calls_walk_all(struct trace *trace, visit_fn *visit, void *data)
{
	struct walk *walk = calls_begin(trace, visit, data);

	walk->shows_hidden = true;
	calls_end(walk);
}
