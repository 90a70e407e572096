// SPDX-License-Identifier: GPL-2.0
/* Each enabling's way, and else the slow path, which judges the task and keeps the verdict. */
#include "fire/fire.h"
#include "fire/calls.h"
#include "fire/clauses.h"
#include "fire/handler.h"
#include "fire/outcome.h"
#include "fire/scope.h"
#include "fire/stream.h"
#include "fire/ways.h"

DEFINE_PER_CPU(u32, fbt_busy);
DEFINE_PER_CPU(unsigned long, fbt_slow_events);

/* Is the recording on, and the task within its scope? */
static bool admit_task(struct fbt_firing *firing)
{
	const struct fbt_event *event = firing->event;
	const struct fbt_sink *sink = firing->cpu->sink;

	if (!fbt_sink_is_on(sink)) {
		fbt_keep_idle_verdict(firing->cpu, event->context);
		return event->is_bookend;
	}
	if (event->ignores_scope)
		return true;
	if (fbt_in_scope(sink, current, event->context) &&
	    (fbt_in_graph(sink, current, event->context) || fbt_is_root(firing->enabling) ||
	     event->kind == FBTRACE_KIND_TYPED))
		return true;
	fbt_keep_verdict(firing->cpu, event->context, false);
	return false;
}

static bool opens_graph(struct fbt_firing *firing)
{
	const struct fbt_clauses *clauses = firing->enabling->clauses;

	return !clauses || !clauses->root_program ||
	       fbt_in_graph(firing->cpu->sink, current, firing->event->context) ||
	       fbt_clauses_pass_root(firing);
}

/* Is the call one of its own, and inside the graph? Keeps the graph's count. */
static bool admit_call(struct fbt_firing *firing)
{
	const struct fbt_clauses *clauses = firing->enabling->clauses;
	struct fbt_sink *sink = firing->cpu->sink;
	u32 context = firing->event->context;

	if (clauses) {
		fbt_call_find(firing);
		if (!firing->is_new_call && clauses->flags & FBTRACE_PROBE_FOLDS)
			return false;
	}
	if ((sink->has_roots || sink->max_depth) &&
	    !(opens_graph(firing) && fbt_graph_step(firing)))
		return false;
	fbt_watch_switches(sink, context, true);
	return true;
}

static void deliver_to_clauses(struct fbt_firing *firing)
{
	if (fbt_firing_begin(firing)) {
		if (fbt_clauses_run(firing))
			fbt_outcome_of_clauses(firing);
		fbt_firing_end(firing);
	} else if (fbt_always_records(firing->enabling)) {
		local_inc(&firing->cpu->streams[FBTRACE_LANE_NMI].collisions);
	} else {
		fbt_count_fault(firing->cpu, FBTRACE_FAULT_NOT_RUN);
	}
}

/* The task may have no verdict yet, have entered or left the graph, or have got its thread. */
static void review_verdict(const struct fbt_firing *firing)
{
	u32 context = firing->event->context;
	struct fbt_cpu *cpu = firing->cpu;

	if (!fbt_verdict_said(cpu, admit_in, context) || fbt_is_root(firing->enabling) ||
	    (firing->frame && !cpu->thread))
		fbt_keep_verdict(cpu, context, fbt_verdict_said(cpu, said_in, context));
}

static void deliver(const struct fbt_enabling *enabling, const struct fbt_event *event)
{
	struct fbt_firing firing __uninitialized;

	firing.cpu = raw_cpu_ptr(enabling->cpus);
	firing.enabling = enabling;
	firing.event = event;
	if (firing.cpu->sink->handler) {
		fbt_handler_call(firing.cpu->sink->handler, event);
		return;
	}
	if (!fbt_verdict_said(firing.cpu, admit_in, event->context) && !admit_task(&firing))
		return;
	this_cpu_inc(fbt_slow_events);
	firing.time = fbt_clock_read(&firing.cpu->sink->clock);
	firing.frame = NULL;
	firing.is_new_call = true;
	if (!event->function || admit_call(&firing)) {
		if (event->fault)
			fbt_outcome_of_fault(&firing);
		else if (enabling->clauses)
			deliver_to_clauses(&firing);
		else
			fbt_outcome_of_plain(&firing);
	}
	if (firing.frame && event->kind == FBTRACE_KIND_RETURN)
		fbt_call_leave(&firing);
	if (!event->ignores_scope)
		review_verdict(&firing);
}

static noinline void take_slow_path(const struct fbt_enabling *enabling,
				    const struct fbt_event *event)
{
	u32 guard = fbt_guard_enter();

	deliver(enabling, event);
	fbt_guard_exit(guard);
}

static __always_inline bool take_plain_way(const struct fbt_enabling *enabling,
					   const struct fbt_event *event)
{
	struct fbt_record record __uninitialized;
	struct fbt_lane *lane;
	u64 now;

	if (!fbt_verdict_records(raw_cpu_ptr(enabling->cpus), event->context, &lane, &now))
		return false;
	record = fbt_record_for(enabling, event);
	fbt_lane_write(lane, now, &record);
	return true;
}

static __always_inline bool take_way(const struct fbt_enabling *enabling,
				     const struct fbt_event *event)
{
	struct fbt_cpu *cpu = raw_cpu_ptr(enabling->cpus);
	enum fbt_way way = READ_ONCE(enabling->way);

	if (unlikely(event->fault || event->ignores_scope))
		return false;
	if (way == FBT_WAY_PLAIN ? take_plain_way(enabling, event) :
				   fbt_take_way(way, enabling, event, false))
		return true;
	return way != FBT_WAY_SLOW && fbt_verdict_says(cpu, ignore_in, event->context);
}

void fbt_fire_from(const struct fbt_enabling *enabling, const struct fbt_event *event)
{
	if (fbt_is_own_call(event->context) && !event->from_handler)
		return;
	for (; enabling; enabling = READ_ONCE(enabling->next)) {
		if (!event->is_counted)
			this_cpu_inc(*enabling->hits);
		if (!take_way(enabling, event))
			take_slow_path(enabling, event);
	}
}
