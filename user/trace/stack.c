// SPDX-License-Identifier: GPL-2.0
/*
 * Interrupts nest properly within the task that they hit, and a few functions
 * start in one context and return in another, so a thread has one stack for all
 * contexts. Depth is counted for each context apart.
 */
#include "base/bits.h"
#include "trace/stack.h"

static struct frame *top_frame(const struct stack *stack)
{
	return stack->frames.count ? &stack->frames.items[stack->frames.count - 1] : NULL;
}

static bool keeps_event(const struct walk *walk, const struct stack *stack,
			const struct event *event)
{
	return !walk->filter || (stack->task_kept && filter_keeps_span(walk->filter, event->cpu,
								       event->time, event->time));
}

static bool is_marked(const struct walk *walk, const struct function *function, u8 mark)
{
	return walk->filter && walk->filter->marks && walk->filter->marks[function->index] & mark;
}

static bool is_root(const struct walk *walk, const struct function *function)
{
	return is_marked(walk, function, FILTER_ROOT);
}

static bool is_veiled(const struct walk *walk, const struct stack *stack, const struct step *step)
{
	return stack->veils[step->context] || (walk->filter && walk->filter->no_interrupts &&
					       step->context != FBTRACE_CONTEXT_TASK);
}

static bool wants_call(const struct walk *walk, const struct stack *stack, const struct step *step)
{
	const struct filter *filter = walk->filter;

	return !filter ||
	       ((!filter->marks || filter->marks[step->function->index] & FILTER_KEEP) &&
		!is_marked(walk, step->function, FILTER_HIDE) && !is_veiled(walk, stack, step) &&
		(!filter->has_roots || stack->roots || is_root(walk, step->function)) &&
		(!filter->depth || stack->levels[step->context] < filter->depth) &&
		(!filter->slower_than || bits_test(&walk->slow_calls, step->call)));
}

static inline u32 *open_calls(struct walk *walk, const struct function *function)
{
	while (walk->open.count <= function->original->index)
		*vec_add(&walk->open) = 0;
	return &walk->open.items[function->original->index];
}

void stack_itemise(struct stack *stack)
{
	for (size_t i = stack->frames.count; i-- && !stack->frames.items[i].is_itemised;) {
		struct frame *frame = &stack->frames.items[i];
		u64 start = frame->start.time;

		frame->start = stack->meter.cost;
		frame->start.time = start;
		frame->children = (struct cost){ .time = frame->children.time };
		frame->is_itemised = true;
	}
}

/* Tells the next call of the function further out that this much of it has been counted. */
static NOINLINE void note_recursion(struct stack *stack, const struct function *function,
				    const struct cost *counted)
{
	for (size_t i = stack->frames.count; i-- && stack->frames.count - i <= CALLS_MAX_SKIPPED;) {
		struct frame *outer = &stack->frames.items[i];

		if (outer->function->original != function->original || outer->folded)
			continue;
		if (!outer->recurses)
			outer->inner = (struct cost){};
		outer->recurses = true;
		cost_add(&outer->inner, counted);
		return;
	}
}

/* What a call cannot or may not account for itself passes through it, to its caller. */
static ALWAYS_INLINE void settle_costs(struct walk *walk, struct stack *stack,
				       const struct frame *frame, const struct cost *whole,
				       bool counted)
{
	struct frame *caller = top_frame(stack);

	if (caller) {
		cost_add(&caller->children, whole ?: &frame->children);
		caller->shown_children += counted ? whole->time : frame->shown_children;
	}
	if (!frame->folded && --walk->open.items[frame->function->original->index] &&
	    (counted || frame->recurses))
		note_recursion(stack, frame->function, counted ? whole : &frame->inner);
}

static void work_out_costs(struct costs *costs, const struct frame *frame, const struct cost *whole)
{
	costs->total = costs->self = *whole;
	costs->is_mere_time = false;
	cost_subtract(&costs->self, &frame->children);
	if (frame->recurses)
		cost_subtract(&costs->total, &frame->inner);
	costs->shown_self = whole->time - frame->shown_children;
	costs->asleep = whole->asleep;
	costs->waiting = whole->waiting;
}

/* The filter may have kept one end of the call and not the other. */
static void filter_end(struct walk *walk, struct stack *stack, const struct frame *frame,
		       struct step *step)
{
	bool kept = step->event ? frame->wanted && keeps_event(walk, stack, step->event) :
				  frame->shown;

	step->hidden = !kept;
	if (walk->shows_hidden || kept == frame->shown)
		return;
	if (kept) {
		step->kind = STEP_LONE_RETURN;
		step->entry_filtered = true;
	} else {
		step->kind = STEP_ABANDON;
		step->reason = ABANDON_FILTERED;
		step->event = NULL;
		step->timed = step->hidden = false;
	}
}

static void end_unseen(struct walk *walk, struct stack *stack, const struct frame *frame,
		       const struct event *event);

static const struct frame *pop_frame(struct stack *stack)
{
	stack_itemise(stack);
	return &stack->frames.items[--stack->frames.count];
}

/* Closes the top frame. It is timed only if @event is its return. */
static void close_frame(struct walk *walk, struct stack *stack, const struct event *event,
			enum abandon_reason reason)
{
	const struct frame *frame = pop_frame(stack);
	bool returned = event && event->kind == EVENT_RETURN;
	struct step step = {
		.kind = returned ? STEP_RETURN : STEP_ABANDON,
		.event = event,
		.thread = &stack->thread,
		.function = frame->function,
		.call = frame->call,
		.timed = returned,
		.context = frame->context,
		.reason = reason,
	};
	struct cost whole = stack->meter.cost;
	struct costs costs;

	if (frame->folded) {
		settle_costs(walk, stack, frame, NULL, false);
		return;
	}
	if (frame->unseen) {
		end_unseen(walk, stack, frame, event);
		return;
	}
	stack->thread.depths[frame->context] -= frame->shown;
	step.depth = stack->thread.depths[frame->context];
	if (walk->filter) {
		stack->levels[frame->context] -= frame->wanted;
		stack->roots -= is_root(walk, frame->function);
		stack->veils[frame->context] -= is_marked(walk, frame->function, FILTER_VEIL);
		filter_end(walk, stack, frame, &step);
	}

	cost_subtract(&whole, &frame->start);
	if (step.timed) {
		work_out_costs(&costs, frame, &whole);
		step.costs = &costs;
		step.duration = whole.time;
	} else if (reason == ABANDON_OPEN && walk->now > frame->start.time) {
		step.so_far = walk->now - frame->start.time;
	}
	settle_costs(walk, stack, frame, returned ? &whole : NULL, step.timed && !step.hidden);
	walk_emit(walk, &step);
}

void stack_abandon(struct walk *walk, struct stack *stack, size_t down_to,
		   enum abandon_reason reason)
{
	while (stack->frames.count > down_to)
		close_frame(walk, stack, NULL, reason);
}

/* The end of an interrupt runs with the count already lowered, yet is no part of the task. */
static inline enum fbtrace_context context_of(const struct stack *stack, const struct event *event)
{
	const struct frame *caller = top_frame(stack);

	if (event->task->context != FBTRACE_CONTEXT_TASK)
		return event->task->context;
	if (event->kind == EVENT_ENTRY && event->site->function->enters_irq)
		return FBTRACE_CONTEXT_IRQ;
	return caller ? caller->context : FBTRACE_CONTEXT_TASK;
}

static inline void place_step(struct step *step, struct stack *stack, const struct event *event)
{
	step->event = event;
	step->thread = &stack->thread;
	step->context = context_of(stack, event);
	step->depth = stack->thread.depths[step->context];
}

/* Returns whether the call is wanted, wherever its ends are. */
static inline bool begin_call(struct walk *walk, struct stack *stack, struct step *step)
{
	bool wanted;

	step->function = step->event->site->function;
	step->call = ++walk->nr_calls;
	wanted = wants_call(walk, stack, step);
	step->hidden = !wanted || !keeps_event(walk, stack, step->event);
	return wanted;
}

static bool is_part_of(const struct function *function, const struct function *caller)
{
	return function->is_part && !caller->is_part && !strcmp(caller->name, function->name);
}

/* The kernel's calls may lie on top of any number of a program's. */
static bool is_too_deep(const struct stack *stack, const struct function *function)
{
	size_t count = stack->frames.count;
	const struct function *outer =
		stack->frames.items && count >= CALLS_MAX_SKIPPED ?
			stack->frames.items[count - CALLS_MAX_SKIPPED].function :
			NULL;

	return count == CALLS_MAX_DEPTH || (outer && function->provider != FBTRACE_PROVIDER_USER &&
					    outer->provider != FBTRACE_PROVIDER_USER);
}

static bool is_paired(const struct event *event)
{
	return event->site->function->points == FBTRACE_BOTH_POINTS || event->whole;
}

static inline struct frame *push_frame(struct stack *stack, const struct function *function,
				       u8 context)
{
	size_t capacity = stack->frames.capacity;
	struct frame *frame = vec_add(&stack->frames);

	if (capacity != stack->frames.capacity)
		*stack->thread.walk_size += (stack->frames.capacity - capacity) * sizeof(*frame);
	frame->function = function;
	frame->context = context;
	frame->folded = frame->unseen = frame->recurses = frame->is_itemised = false;
	frame->shown_children = frame->children.time = 0;
	frame->start.time = stack->meter.cost.time;
	return frame;
}

static NOINLINE void enter_any(struct walk *walk, struct stack *stack, const struct event *event)
{
	const struct function *function = event->site->function;
	bool paired = is_paired(event), wanted;
	const struct frame *caller;
	struct frame *frame;
	struct step step = { .kind = paired ? STEP_ENTER : STEP_LONE_ENTRY };

	if (is_too_deep(stack, function))
		stack_abandon(walk, stack, 0, ABANDON_SKIPPED);
	caller = top_frame(stack);
	if (paired && caller && !caller->unseen && is_part_of(function, caller->function)) {
		bool shown = caller->shown;

		frame = push_frame(stack, function, caller->context);
		frame->folded = true;
		frame->shown = shown;
		return;
	}

	place_step(&step, stack, event);
	wanted = begin_call(walk, stack, &step);
	if (paired) {
		frame = push_frame(stack, function, step.context);
		frame->call = step.call;
		frame->wanted = wanted;
		frame->shown = !step.hidden;
		stack->thread.depths[step.context] += frame->shown;
		stack->levels[step.context] += wanted && walk->filter;
		stack->roots += is_root(walk, function);
		stack->veils[step.context] += is_marked(walk, function, FILTER_VEIL);
		++*open_calls(walk, function);
	}
	walk_emit(walk, &step);
}

/* Nearly all entries are of a whole function whose returns are probed, and meet no filter. */
void stack_enter(struct walk *walk, struct stack *stack, const struct event *event)
{
	const struct function *function = event->site->function;
	struct step step = { .kind = STEP_ENTER, .function = function };
	struct frame *frame;

	if (walk->filter || function->points != FBTRACE_BOTH_POINTS || function->is_part ||
	    stack->frames.count >= stack->frames.capacity ||
	    stack->frames.count >= CALLS_MAX_SKIPPED) {
		enter_any(walk, stack, event);
		return;
	}
	place_step(&step, stack, event);
	frame = push_frame(stack, function, step.context);
	frame->call = step.call = ++walk->nr_calls;
	frame->wanted = frame->shown = true;
	stack->thread.depths[step.context]++;
	++*open_calls(walk, function);
	walk_emit(walk, &step);
}

void stack_enter_unseen(struct walk *walk, struct stack *stack, const struct event *event)
{
	const struct frame *caller = top_frame(stack);
	bool shown = caller && caller->shown;
	struct frame *frame;

	if (is_too_deep(stack, event->site->function))
		return;
	frame = push_frame(stack, event->site->function, context_of(stack, event));
	frame->unseen = true;
	frame->shown = shown;
	++*open_calls(walk, frame->function);
}

static struct step lone_return(struct walk *walk, struct stack *stack, const struct event *event)
{
	struct step step = { .kind = STEP_LONE_RETURN };

	place_step(&step, stack, event);
	begin_call(walk, stack, &step);
	if (event->entry_time && event->entry_time <= event->time) {
		step.timed = event->kind == EVENT_RETURN;
		*(step.timed ? &step.duration : &step.so_far) = event->time - event->entry_time;
	}
	return step;
}

static NOINLINE void end_unseen(struct walk *walk, struct stack *stack, const struct frame *frame,
				const struct event *event)
{
	struct step step = event ? lone_return(walk, stack, event) : (struct step){};
	struct cost whole = stack->meter.cost;
	struct costs costs;

	cost_subtract(&whole, &frame->start);
	if (step.timed) {
		work_out_costs(&costs, frame, &whole);
		step.costs = &costs;
	}
	settle_costs(walk, stack, frame, step.timed ? &whole : NULL, step.timed && !step.hidden);
	if (event)
		walk_emit(walk, &step);
}

/* What happened within such a call is not known, so all its time is its own. */
static void leave_alone(struct walk *walk, struct stack *stack, const struct event *event)
{
	struct step step = lone_return(walk, stack, event);
	struct costs costs = {};

	if (step.timed) {
		costs.total.time = costs.self.time = costs.shown_self = step.duration;
		step.costs = &costs;
	}
	walk_emit(walk, &step);
}

static bool ends_frame(const struct event *event, const struct frame *frame)
{
	return frame->function == event->site->function && frame->unseen != is_paired(event);
}

/* The event need not be a return of the innermost call. */
static NOINLINE void unwind(struct walk *walk, struct stack *stack, const struct event *event)
{
	size_t count = is_paired(event) || event->entry_time ? stack->frames.count : 0;
	size_t outermost = count > CALLS_MAX_SKIPPED ? count - CALLS_MAX_SKIPPED : 0;

	while (count > outermost && !ends_frame(event, &stack->frames.items[count - 1]))
		count--;
	if (count == outermost) {
		if (event->kind != EVENT_UNWOUND)
			leave_alone(walk, stack, event);
		return;
	}
	stack_abandon(walk, stack, count, ABANDON_SKIPPED);
	close_frame(walk, stack, event,
		    event->kind == EVENT_OPEN	 ? ABANDON_OPEN :
		    event->kind == EVENT_UNWOUND ? ABANDON_UNWOUND :
						   ABANDON_MISSED);
}

/* What close_frame comes to for nearly all calls. */
static inline void close_plain_frame(struct walk *walk, struct stack *stack,
				     const struct event *event)
{
	struct frame *frame = &stack->frames.items[--stack->frames.count];
	u64 time = stack->meter.cost.time - frame->start.time;
	struct costs *costs = &walk->mere_time;

	costs->total.time = time;
	costs->self.time = time - frame->children.time;
	costs->shown_self = time - frame->shown_children;
	if (stack->frames.count) {
		frame[-1].children.time += time;
		frame[-1].shown_children += time;
	}
	if (--walk->open.items[frame->function->original->index])
		note_recursion(stack, frame->function, &costs->total);
	walk_emit(walk, &(struct step){ .kind = STEP_RETURN,
					.depth = --stack->thread.depths[frame->context],
					.context = frame->context,
					.reason = ABANDON_MISSED,
					.event = event,
					.thread = &stack->thread,
					.function = frame->function,
					.call = frame->call,
					.timed = true,
					.duration = time,
					.costs = costs });
}

void stack_leave(struct walk *walk, struct stack *stack, const struct event *event)
{
	const struct frame *frame = top_frame(stack);

	if (event->kind == EVENT_RETURN && frame && frame->function == event->site->function &&
	    !(frame->folded | frame->unseen | frame->recurses | frame->is_itemised) &&
	    is_paired(event) && !walk->filter)
		close_plain_frame(walk, stack, event);
	else
		unwind(walk, stack, event);
}

/* An instant goes with the call around it. One from inside a function needs no call. */
static bool wants_instant(const struct filter *filter, const struct stack *stack,
			  const struct event *event)
{
	const struct frame *caller = top_frame(stack);

	if (!filter || !filter_chooses_calls(filter))
		return true;
	if (event->site && filter->chooses_functions) {
		if (!(filter->marks[event->site->function->index] & FILTER_KEEP))
			return false;
		if (!filter->has_roots && !filter->depth && !filter->slower_than)
			return true;
	}
	return caller && caller->shown;
}

void stack_instant(struct walk *walk, struct stack *stack, const struct event *event)
{
	struct step step = { .kind = STEP_INSTANT };

	place_step(&step, stack, event);
	step.hidden = !keeps_event(walk, stack, event) || is_veiled(walk, stack, &step) ||
		      (event->site && is_marked(walk, event->site->function, FILTER_HIDE)) ||
		      !wants_instant(walk->filter, stack, event);
	walk_emit(walk, &step);
}

void stack_pause(struct walk *walk, struct stack *stack)
{
	const struct pause *pause = &stack->meter.pause;
	const struct frame *caller = top_frame(stack);
	struct step step = { .kind = STEP_PAUSE, .thread = &stack->thread, .pause = pause };

	if (!caller && !walk->shows_all_pauses)
		return;
	step.context = caller ? caller->context : FBTRACE_CONTEXT_TASK;
	step.depth = stack->thread.depths[step.context];
	step.hidden = !step.depth && !walk->shows_all_pauses;
	if (walk->filter)
		step.hidden |=
			is_veiled(walk, stack, &step) ||
			!filter_keeps_span(walk->filter, pause->cpu, pause->start, pause->end) ||
			(!step.depth && (!stack->task_kept || filter_chooses_calls(walk->filter)));
	walk_emit(walk, &step);
}
