// SPDX-License-Identifier: GPL-2.0
/* The slow path of an event: filter it, run its clauses, have it written, and keep the verdict. */
#include "fire/fire.h"
#include "fire/calls.h"
#include "fire/clauses.h"
#include "fire/handler.h"
#include "fire/scope.h"
#include "fire/stream.h"
#include "fire/verdict.h"

DEFINE_PER_CPU(u32, fbt_busy);
DEFINE_PER_CPU(unsigned long, fbt_slow_events);

static __always_inline struct fbt_record record_of(const struct fbt_enabling *enabling,
						   const struct fbt_event *event)
{
	u32 tag = enabling->tag + event->tag_step, count = FBTRACE_TAG_WORDS(tag) - 1;
	bool has_call_site = event->kind == FBTRACE_KIND_ENTRY && count > enabling->nr_values;

	return (struct fbt_record){
		.tag = tag,
		.values = event->values,
		.nr_values = count - has_call_site,
		.has_call_site = has_call_site,
		.call_site_at = enabling->nr_values,
		.call_site = event->sp,
	};
}

/* Is the recording on, and the task within its scope? */
static bool admit_task(struct fbt_firing *firing)
{
	const struct fbt_event *event = firing->event;
	const struct fbt_sink *sink = firing->cpu->sink;

	if (!fbt_sink_is_on(sink))
		return event->is_bookend;
	if (!event->function)
		return event->ignores_scope || (fbt_in_scope(sink, current, event->context) &&
						(event->kind == FBTRACE_KIND_TYPED ||
						 fbt_in_graph(sink, current, event->context)));
	if (fbt_in_scope(sink, current, event->context) &&
	    (fbt_in_graph(sink, current, event->context) || fbt_is_root(firing->enabling)))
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
	    !(opens_graph(firing) && fbt_graph_step(firing))) {
		fbt_keep_verdict(firing->cpu, context, false);
		return false;
	}
	fbt_watch_switches(sink, context, true);
	return true;
}

static __always_inline bool write_record(struct fbt_firing *firing, const struct fbt_record *record,
					 bool urgent)
{
	u32 context = firing->event->context;
	bool written = fbt_stream_write(firing->cpu, firing->time, record, context, urgent);

	/* Either way, the lane may now name another task or context than the old verdict does. */
	if (firing->event->function)
		fbt_keep_verdict(firing->cpu, context, written);
	else if (fbt_lane_of(context) == FBTRACE_LANE_MAIN)
		fbt_drop_verdict(firing->cpu);
	return written;
}

static bool may_take_snapshot(const struct fbt_sink *sink)
{
	return sink->flight && !(smp_load_acquire(&sink->holds) & BIT(FBT_HELD_BY_PROGRAM)) &&
	       ktime_get_mono_fast_ns() >= READ_ONCE(sink->quiet_until);
}

/* Comes after the event is written, so that the hold keeps it and does not shut it out. */
static void trigger_snapshot(struct fbt_cpu *cpu, bool has_event)
{
	if (has_event && !test_and_set_bit(FBT_HELD_BY_PROGRAM, &cpu->sink->holds))
		fbt_alert_reader(cpu);
	else
		atomic_inc(&cpu->sink->passed_over);
}

/* Returns true if it was written, and may have a snapshot. */
static bool write_output(struct fbt_firing *firing, const u64 *args)
{
	struct fbt_record record = record_of(firing->enabling, firing->event);
	bool urgent = firing->machine->snapshot && may_take_snapshot(firing->cpu->sink);

	if (firing->event->kind != FBTRACE_KIND_RETURN)
		record.values = args;
	record.fields = firing->machine->output;
	record.field_words = firing->machine->length;
	record.sample = firing->sample;
	return write_record(firing, &record, urgent) && urgent;
}

static void deliver_to_clauses(struct fbt_firing *firing)
{
	u64 args[FBTRACE_MAX_ARG_WORDS] __uninitialized;
	const struct fbt_enabling *enabling = firing->enabling;
	u32 context = firing->event->context;
	struct fbt_cpu *cpu = firing->cpu;
	bool may_snapshot = false;

	if (!fbt_firing_begin(firing)) {
		if (fbt_always_records(enabling))
			local_inc(&cpu->streams[FBTRACE_LANE_NMI].collisions);
		else
			fbt_count_fault(cpu, FBTRACE_FAULT_NOT_RUN);
		return;
	}
	fbt_clauses_run(firing, args);
	if (firing->machine->record)
		may_snapshot = write_output(firing, args);
	else if (cpu->sink->has_roots) /* the task may just have entered or left the graph */
		fbt_keep_verdict(cpu, context, false);
	else if (firing->row && !cpu->sink->max_depth && firing->event->function &&
		 enabling->clauses->program->flags & FBTRACE_PROGRAM_TALLIES)
		fbt_keep_tally(cpu, enabling, firing->row, context);

	if (firing->machine->snapshot)
		trigger_snapshot(cpu, may_snapshot);
	if (firing->machine->exits) {
		fbt_end_recording(cpu, firing->machine->exit_status, firing->time);
		/* END has the last word. */
		if (firing->event->is_bookend)
			WRITE_ONCE(cpu->sink->exit_status, firing->machine->exit_status);
	}
	fbt_firing_end(firing);
}

static void deliver_plain(struct fbt_firing *firing)
{
	struct fbt_record record = record_of(firing->enabling, firing->event);
	u64 words[1 + FBTRACE_MAX_COUNTERS] __uninitialized;
	unsigned int count = 0;

	if (firing->cpu->sink->counters && firing->event->function)
		count = fbt_read_counters(firing->cpu, words + 1);
	if (count) {
		*(struct fbtrace_field *)words = (struct fbtrace_field){
			.kind = FBTRACE_FIELD_COUNTERS,
			.size = count * sizeof(u64),
		};
		record.fields = words;
		record.field_words = 1 + count;
	}
	write_record(firing, &record, false);
}

/* A return gets a stand-in, so that its call still closes, unless a program would have decided. */
static void deliver_fault(struct fbt_firing *firing)
{
	const struct fbt_event *event = firing->event;
	u64 site = FBTRACE_TAG_ID(firing->enabling->tag + event->tag_step);
	const struct fbt_record record = fbt_record_of(FBTRACE_REC_MISSED, &site, 1);

	if (event->kind == FBTRACE_KIND_RETURN && fbt_always_records(firing->enabling)) {
		write_record(firing, &record, false);
		return;
	}
	fbt_count_fault(firing->cpu, event->fault);
	fbt_keep_verdict(firing->cpu, event->context, false);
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
	if (!admit_task(&firing))
		return;
	this_cpu_inc(fbt_slow_events);
	firing.time = fbt_clock_read(&firing.cpu->sink->clock);
	firing.frame = NULL;
	firing.is_new_call = true;
	if (!event->function || admit_call(&firing)) {
		if (event->fault)
			deliver_fault(&firing);
		else if (enabling->clauses)
			deliver_to_clauses(&firing);
		else
			deliver_plain(&firing);
	}
	if (firing.frame && event->kind == FBTRACE_KIND_RETURN)
		fbt_call_leave(&firing);
}

/* A verdict is about a task's calls, and covers no other event. */
static bool take_shortcut(const struct fbt_enabling *enabling, const struct fbt_event *event)
{
	enum fbt_shortcut shortcut = READ_ONCE(enabling->shortcut);
	struct fbt_record record __uninitialized;
	struct fbt_lane *lane;
	u64 now;

	if (!shortcut || !event->function || event->fault)
		return false;
	if (shortcut != FBT_SHORTCUT_VERDICT)
		return fbt_screen(enabling, event->values, event->context);
	if (!fbt_verdict_records(enabling, event->context, &lane, &now))
		return fbt_verdict_ignores(enabling, event->context);
	record = record_of(enabling, event);
	fbt_lane_write(lane, now, &record);
	return true;
}

void fbt_fire(const struct fbt_probe *probe, const struct fbt_event *event)
{
	const struct fbt_enabling *enabling;
	u32 guard;

	if (fbt_is_own_call(event->context) && !event->from_handler)
		return;
	fbt_for_each_enabling(enabling, probe) {
		if (!event->is_counted)
			this_cpu_inc(*enabling->hits);
		if (take_shortcut(enabling, event))
			continue;
		guard = fbt_guard_enter();
		deliver(enabling, event);
		fbt_guard_exit(guard);
	}
}
