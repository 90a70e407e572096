// SPDX-License-Identifier: GPL-2.0
#include "fire/calls.h"
#include "fire/capture.h"
#include "fire/scope.h"
#include "fire/stream.h"

static struct fbt_threads *threads_of(const struct fbt_firing *firing)
{
	return fbt_sink_threads(firing->cpu->sink);
}

static struct fbt_stock *stock_of(const struct fbt_firing *firing)
{
	return fbt_stock_of(firing->cpu, firing->event->context);
}

static struct fbt_thread *find_thread(const struct fbt_firing *firing)
{
	return fbt_thread_of(firing->cpu->sink, current, firing->event->context);
}

static struct fbt_thread *claim_thread(const struct fbt_firing *firing,
				       const struct task_struct *task)
{
	unsigned long key = fbt_thread_key(task, firing->event->context);
	struct fbt_threads *threads = threads_of(firing);

	return threads && key ? fbt_thread_claim(threads, stock_of(firing), key) : NULL;
}

/* __switch_to alone is called by one task and returns in another. */
static const struct task_struct *owner_of(const struct fbt_firing *firing)
{
	if (unlikely(firing->event->function == (unsigned long)fbt_kernel.task_switch))
		return firing->cpu->gated ?: current;
	return current;
}

void fbt_call_add_frame(struct fbt_firing *firing)
{
	const struct task_struct *owner = owner_of(firing);
	const struct fbt_event *event = firing->event;

	if (firing->frame || (owner != current && !fbt_wants_task(firing->cpu->sink, owner, 0)))
		return;
	firing->thread = claim_thread(firing, owner);
	if (firing->thread)
		firing->frame = fbt_frame_push(threads_of(firing), stock_of(firing), firing->thread,
					       fbt_call_id(event->function, event->sp));
	if (firing->frame)
		firing->frame->facts.is_new_call = firing->is_new_call;
	else
		fbt_count_fault(firing->cpu, FBTRACE_FAULT_NO_CELL);
}

static void drop_mark(const struct fbt_firing *firing, struct fbt_mark **link)
{
	struct fbt_mark *mark = *link;

	*link = mark->outer;
	fbt_cell_give(&threads_of(firing)->cells, stock_of(firing), &mark->cell);
}

/* Heads are not seen to return, but those that lie deeper than @sp have. */
static void drop_marks_below(const struct fbt_firing *firing, struct fbt_thread *thread,
			     const unsigned long *sp)
{
	enum fbtrace_context kind = fbt_context_kind(firing->event->context);

	while (thread->marks && (thread->marks->context > kind ||
				 (thread->marks->context == kind && thread->marks->sp < sp)))
		drop_mark(firing, &thread->marks);
}

static void mark_head(const struct fbt_firing *firing)
{
	struct fbt_thread *thread = claim_thread(firing, current);
	const struct fbt_event *event = firing->event;
	struct fbt_mark *mark = NULL;

	if (thread) {
		drop_marks_below(firing, thread, event->sp + 1);
		mark = fbt_cell_take(&threads_of(firing)->cells, stock_of(firing));
	}
	if (!mark) {
		fbt_count_fault(firing->cpu, FBTRACE_FAULT_NO_CELL);
		return;
	}
	mark->outer = thread->marks;
	mark->sp = event->sp;
	mark->caller = fbt_capture_caller(event);
	mark->family = firing->enabling->clauses->family;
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
static bool comes_from_head(const struct fbt_firing *firing)
{
	const struct fbt_event *event = firing->event;
	struct fbt_thread *thread = find_thread(firing);
	struct fbt_mark **link;

	if (!thread)
		return false;
	drop_marks_below(firing, thread, event->sp);
	for (link = &thread->marks; *link && (*link)->context == fbt_context_kind(event->context);
	     link = &(*link)->outer) {
		if ((*link)->family == firing->enabling->clauses->family &&
		    has_called(*link, event)) {
			drop_mark(firing, link);
			return true;
		}
	}
	return false;
}

static bool will_see_return(const struct fbt_firing *firing)
{
	const struct fbt_enabling *other;

	fbt_for_each_enabling(other, firing->event->return_probe) {
		if (other->cpus == firing->enabling->cpus && other->clauses &&
		    other->clauses->flags & FBTRACE_PROBE_PART)
			return fbt_in_graph(firing->cpu->sink, current, firing->event->context);
	}
	return false;
}

static void find_frame(struct fbt_firing *firing)
{
	const struct fbt_event *event = firing->event;

	firing->thread = find_thread(firing);
	if (firing->thread)
		firing->frame = fbt_frame_find(threads_of(firing), stock_of(firing), firing->thread,
					       fbt_call_id(event->function, event->sp));
	firing->is_new_call = !firing->frame || firing->frame->facts.is_new_call;
}

/* Only the ends of a function are ever a head or a part. */
void fbt_call_find(struct fbt_firing *firing)
{
	u8 flags = firing->enabling->clauses->flags;

	if (firing->event->kind == FBTRACE_KIND_RETURN) {
		find_frame(firing);
	} else if (flags & FBTRACE_PROBE_HEAD) {
		mark_head(firing);
	} else if (flags & FBTRACE_PROBE_PART) {
		firing->is_new_call = !comes_from_head(firing);
		if (!firing->is_new_call && will_see_return(firing))
			fbt_call_add_frame(firing);
	}
}

void fbt_call_leave(struct fbt_firing *firing)
{
	fbt_frame_pop(threads_of(firing), stock_of(firing), firing->thread);
}

static bool within_limit(const struct fbt_sink *sink, unsigned int depth)
{
	return !sink->max_depth || depth <= sink->max_depth;
}

/* With no roots, any outermost call is one. With no limit, only calls of the roots are counted. */
bool fbt_graph_step(struct fbt_firing *firing)
{
	const struct fbt_sink *sink = firing->cpu->sink;
	struct fbt_thread *thread = find_thread(firing);
	bool returns = firing->event->kind == FBTRACE_KIND_RETURN;
	bool is_root = fbt_is_root(firing->enabling);
	bool counts = is_root || (sink->max_depth && firing->enabling->paired);

	if (!thread || !thread->depth) {
		bool needs_root = sink->has_roots && !fbt_is_under_user_root(sink, current);

		if (returns || !(needs_root ? is_root : counts))
			return !needs_root;
		thread = thread ?: claim_thread(firing, current);
	}
	if (!thread) {
		fbt_count_fault(firing->cpu, FBTRACE_FAULT_NO_CELL);
		return false;
	}
	if (!counts)
		return within_limit(sink, thread->depth + 1);
	return within_limit(sink, returns ? thread->depth-- : ++thread->depth);
}
