// SPDX-License-Identifier: GPL-2.0
#include "fire/calls.h"
#include "compat/unexported.h"
#include "fire/capture.h"
#include "fire/scope.h"
#include "fire/stream.h"

/* __switch_to alone is called by one task and returns in another. */
static const struct task_struct *owner_of(const struct fbt_cpu *cpu, const struct fbt_event *event)
{
	if (unlikely(event->taps->addr == (unsigned long)fbt_kernel.task_switch) && cpu->gated)
		return cpu->gated;
	return current;
}

void fbt_call_add_frame(struct fbt_call *call, struct fbt_cpu *cpu, const struct fbt_event *event)
{
	struct fbt_threads *threads = fbt_sink_threads(cpu->sink);
	const struct task_struct *owner = owner_of(cpu, event);

	if (call->frame || (owner != current && !fbt_wants_task(cpu->sink, owner, 0)))
		return;
	call->thread = fbt_thread_claim(threads, owner, event->context);
	if (call->thread)
		call->frame = fbt_frame_push(threads, call->thread,
					     fbt_call_id(event->taps->addr, event->sp),
					     event->context);
	if (call->frame)
		call->frame->is_new_call = call->is_new;
	else
		fbt_count_fault(cpu, FBTRACE_FAULT_NO_CELL);
}

static void drop_mark(struct fbt_threads *threads, struct fbt_mark **link, u32 context)
{
	struct fbt_mark *mark = *link;

	*link = mark->outer;
	fbt_threads_give(threads, &mark->cell, context);
}

/* Heads are not seen to return, but those that lie deeper than @sp have. */
static void drop_marks_below(struct fbt_threads *threads, struct fbt_thread *thread,
			     const unsigned long *sp, u32 context)
{
	enum fbtrace_context kind = fbt_context_kind(context);

	while (thread->marks && (thread->marks->context > kind ||
				 (thread->marks->context == kind && thread->marks->sp < sp)))
		drop_mark(threads, &thread->marks, context);
}

static void mark_head(struct fbt_cpu *cpu, u32 family, const struct fbt_event *event)
{
	struct fbt_threads *threads = fbt_sink_threads(cpu->sink);
	struct fbt_thread *thread = fbt_thread_claim(threads, current, event->context);
	struct fbt_mark *mark = NULL;

	if (thread) {
		drop_marks_below(threads, thread, event->sp + 1, event->context);
		mark = fbt_threads_take(threads, event->context);
	}
	if (!mark) {
		fbt_count_fault(cpu, FBTRACE_FAULT_NO_CELL);
		return;
	}
	mark->outer = thread->marks;
	mark->sp = event->sp;
	mark->caller = fbt_capture_caller(event);
	mark->family = family;
	mark->context = fbt_context_kind(event->context);
	thread->marks = mark;
}

/* If so, the part or its caller returns to where the head would. */
static bool has_called(const struct fbt_mark *head, const struct fbt_event *part)
{
	unsigned long slot;

	if (head->sp == part->sp)
		return fbt_capture_caller(part) == head->caller;
	/* In the middle of a switch the stack is another task's, and may have gone since. */
	return fbt_capture(&slot, (u64)head->sp, sizeof(slot)) &&
	       (slot == head->caller || fbt_is_tracers_return(slot)) &&
	       fbt_capture_second_caller(part) == head->caller;
}

/* A head calls its part once. Any further call of that is a new one, with the head inlined. */
static bool comes_from_head(struct fbt_cpu *cpu, u32 family, const struct fbt_event *event)
{
	struct fbt_threads *threads = fbt_sink_threads(cpu->sink);
	struct fbt_thread *thread = fbt_thread_find(threads, current, event->context);
	struct fbt_mark **link;

	if (!thread)
		return false;
	drop_marks_below(threads, thread, event->sp, event->context);
	for (link = &thread->marks; *link && (*link)->context == fbt_context_kind(event->context);
	     link = &(*link)->outer) {
		if ((*link)->family == family && has_called(*link, event)) {
			drop_mark(threads, link, event->context);
			return true;
		}
	}
	return false;
}

static bool will_see_return(const struct fbt_cpu *cpu, const struct fbt_tap *entry,
			    const struct fbt_event *event)
{
	const struct fbt_tap *tap;

	fbt_for_each_tap(tap, event->taps, FBTRACE_RETURN) {
		if (tap->cpus == entry->cpus && tap->rich &&
		    tap->extras->flags & FBTRACE_PROBE_PART)
			return fbt_in_graph(cpu->sink, current, event->context);
	}
	return false;
}

static void find_frame(struct fbt_call *call, struct fbt_cpu *cpu, const struct fbt_event *event)
{
	struct fbt_threads *threads = fbt_sink_threads(cpu->sink);

	call->thread = fbt_thread_find(threads, current, event->context);
	if (call->thread)
		call->frame = fbt_frame_find(threads, call->thread,
					     fbt_call_id(event->taps->addr, event->sp),
					     event->context);
	call->is_new = !call->frame || call->frame->is_new_call;
}

void fbt_call_find(struct fbt_call *call, struct fbt_cpu *cpu, const struct fbt_tap *tap,
		   const struct fbt_event *event)
{
	const struct fbt_extras *extras = tap->extras;

	*call = (struct fbt_call){ .is_new = true };
	if (event->exit) {
		find_frame(call, cpu, event);
	} else if (extras->flags & FBTRACE_PROBE_HEAD) {
		mark_head(cpu, extras->family, event);
	} else if (extras->flags & FBTRACE_PROBE_PART) {
		call->is_new = !comes_from_head(cpu, extras->family, event);
		if (!call->is_new && will_see_return(cpu, tap, event))
			fbt_call_add_frame(call, cpu, event);
	}
}

void fbt_call_leave(struct fbt_call *call, struct fbt_cpu *cpu, const struct fbt_event *event)
{
	if (event->exit && call->frame)
		fbt_frame_pop(fbt_sink_threads(cpu->sink), call->thread, event->context);
}

static bool within_limit(const struct fbt_sink *sink, unsigned int depth)
{
	return !sink->max_depth || depth <= sink->max_depth;
}

/* With no roots, any outermost call is one. With no limit, only calls of the roots are counted. */
bool fbt_graph_step(struct fbt_cpu *cpu, const struct fbt_tap *tap, const struct fbt_event *event)
{
	const struct fbt_sink *sink = cpu->sink;
	struct fbt_threads *threads = fbt_sink_threads(sink);
	struct fbt_thread *thread = fbt_thread_find(threads, current, event->context);
	bool counts = tap->root || (sink->max_depth && tap->paired);

	if (!thread || !thread->depth) {
		if (event->exit || !(sink->has_roots ? tap->root : counts))
			return !sink->has_roots;
		thread = thread ?: fbt_thread_claim(threads, current, event->context);
	}
	if (!thread) {
		fbt_count_fault(cpu, FBTRACE_FAULT_NO_CELL);
		return false;
	}
	if (!counts)
		return within_limit(sink, thread->depth + 1);
	return within_limit(sink, event->exit ? thread->depth-- : ++thread->depth);
}
