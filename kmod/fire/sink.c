// SPDX-License-Identifier: GPL-2.0
/* The slow path of an event: filter it, have it written, and remember the verdict. */
#include "fire/inner.h"
#include "fire/rich.h"
#include "fire/scope.h"
#include "fire/stream.h"
#include "fire/verdict.h"

/* @task runs on this CPU from now on. An interrupt goes with the task that it hits. */
void fbt_sink_set_gate(const struct fbt_sink *sink, const struct task_struct *task)
{
	unsigned long *gate = &(*raw_cpu_ptr(&fbt_gates))[READ_ONCE(sink->gate)];

	raw_cpu_write(sink->cpus->gated, task);
	if (!READ_ONCE(sink->gate))
		return;
	if (fbt_sink_is_on(sink) && fbt_wants_task(sink, task, 0))
		fbt_grant(*gate, ~0UL, sink->exit_status);
	else
		WRITE_ONCE(*gate, 0);
}

/* Among all tasks, one's switches matter only once it may be inside a recorded call. */
static void watch_switches(struct fbt_sink *sink, u32 context, bool watch)
{
	if (sink->watched && !context && test_bit(current->pid, sink->watched) != watch)
		assign_bit(current->pid, sink->watched, watch);
}

/* Lets the fast path deal with the task's next events in this context. */
static void keep_verdict(struct fbt_cpu *cpu, u32 context, bool written)
{
	struct fbt_sink *sink = cpu->sink;

	if (fbt_lane_of(context) != FBTRACE_LANE_MAIN)
		return;
	if (cpu->renaming && !strncmp(current->comm, cpu->new_name, TASK_COMM_LEN - 1))
		cpu->renaming = false;

	/* In the last steps of a switch, the gate is the next task's already. */
	if (sink->gate && cpu->gated == current)
		fbt_sink_set_gate(sink, current);
	cpu->record_in = FBT_NO_CONTEXT;
	cpu->ignore_in = FBT_NO_CONTEXT;
	cpu->tally_in = FBT_NO_CONTEXT;
	fbt_grant(cpu->task, current, sink->exit_status);
	if (!fbt_wants_task(sink, current, context)) {
		watch_switches(sink, context, false);
		if (!fbt_is_launching(sink, current))
			cpu->ignore_in = context;
	} else if (written && !cpu->renaming && sink->clock.by_tsc && !sink->counters &&
		   !sink->max_depth) {
		cpu->record_in = context;
	}
}

static void keep_tally(struct fbt_cpu *cpu, const struct fbt_tap *tap, struct fbtrace_row *row,
		       u32 context)
{
	if (fbt_lane_of(context) != FBTRACE_LANE_MAIN)
		return;
	/* A verdict that still stands serves the task's other probes. */
	if (cpu->task != current || cpu->renaming)
		keep_verdict(cpu, context, false);
	cpu->tally_in = cpu->renaming ? FBT_NO_CONTEXT : context;
	cpu->tally_tag = tap->tag;
	cpu->tally = row;
}

static void end_recording(struct fbt_cpu *own, u8 status, u64 time)
{
	struct fbt_sink *sink = own->sink;
	int cpu;

	if (cmpxchg(&sink->exit_status, -1, status) >= 0)
		return;
	WRITE_ONCE(sink->end, time);
	/* The fast path would go on alone, and leave a trace with holes. */
	for_each_possible_cpu(cpu) {
		WRITE_ONCE(per_cpu_ptr(sink->cpus, cpu)->task, NULL);
		WRITE_ONCE(per_cpu(fbt_gates, cpu)[sink->gate], 0);
	}
	fbt_alert_reader(own);
}

/* Is the recording on, and the task within its scope? */
static bool admit_task(struct fbt_cpu *cpu, const struct fbt_tap *tap, u32 context)
{
	const struct fbt_sink *sink = cpu->sink;

	if (!fbt_sink_is_on(sink))
		return false;
	if (fbt_in_scope(sink, current, context) &&
	    (tap->root || fbt_in_graph(sink, current, context)))
		return true;
	keep_verdict(cpu, context, false);
	return false;
}

static bool opens_graph(struct fbt_firing *firing)
{
	const struct fbt_extras *extras = firing->tap->extras;
	bool opens;

	if (!extras || !extras->root_program || firing->event->exit ||
	    fbt_in_graph(firing->cpu->sink, current, firing->event->context))
		return true;
	if (!fbt_firing_begin(firing))
		return false;
	fbt_firing_run(firing, extras->root_program);
	opens = firing->machine->record;
	fbt_firing_end(firing);
	return opens;
}

/* Is the call one of its own, and inside the graph? Keeps the graph's count. */
static bool admit_call(struct fbt_firing *firing)
{
	const struct fbt_event *event = firing->event;
	const struct fbt_tap *tap = firing->tap;
	struct fbt_cpu *cpu = firing->cpu;
	struct fbt_sink *sink = cpu->sink;

	firing->time = fbt_clock_read(&sink->clock);
	if (tap->rich) {
		fbt_call_find(&firing->call, cpu, tap, event);
		if (!firing->call.is_new && tap->extras->flags & FBTRACE_PROBE_FOLDS)
			return false;
	}
	if ((sink->has_roots || sink->max_depth) &&
	    !(opens_graph(firing) && fbt_graph_step(cpu, tap, event))) {
		keep_verdict(cpu, event->context, false);
		return false;
	}
	watch_switches(sink, event->context, true);
	return true;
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

static struct fbt_entry entry_of(const struct fbt_firing *firing)
{
	const struct fbt_event *event = firing->event;
	const struct fbt_tap *tap = firing->tap;

	return (struct fbt_entry){
		.tag = tap->tag + event->tag_step,
		.time = firing->time,
		.values = event->values,
		.call_site = tap->call_site_at < FBTRACE_TAG_WORDS(tap->tag) - 1 ? event->sp : NULL,
	};
}

/* Returns true if it was written, and may have a snapshot. */
static bool record_rich(struct fbt_firing *firing, const u64 *args)
{
	struct fbt_entry entry = entry_of(firing);
	u32 context = firing->event->context;
	bool written;

	if (!firing->event->exit)
		entry.values = args;
	entry.fields = firing->machine->output;
	entry.field_words = firing->machine->length;
	entry.sample = firing->sample;
	entry.urgent = firing->machine->snapshot && may_take_snapshot(firing->cpu->sink);
	written = fbt_stream_write(firing->cpu, &entry, context);
	keep_verdict(firing->cpu, context, written);
	return written && entry.urgent;
}

static void deliver_rich(struct fbt_firing *firing)
{
	u64 args[FBTRACE_MAX_ARG_WORDS] __uninitialized;
	const struct fbt_tap *tap = firing->tap;
	u32 context = firing->event->context;
	struct fbt_cpu *cpu = firing->cpu;
	bool may_snapshot = false;

	if (!fbt_firing_begin(firing)) {
		if (fbt_tap_always_records(tap))
			local_inc(&cpu->streams[FBTRACE_LANE_NMI].collisions);
		else
			fbt_count_fault(cpu, FBTRACE_FAULT_NOT_RUN);
		return;
	}
	fbt_rich_fire(firing, args);
	if (firing->machine->record)
		may_snapshot = record_rich(firing, args);
	else if (cpu->sink->has_roots) /* the task may just have entered or left the graph */
		keep_verdict(cpu, context, false);
	else if (firing->row && !cpu->sink->max_depth &&
		 fbt_tap_program(tap)->flags & FBTRACE_PROGRAM_TALLIES)
		keep_tally(cpu, tap, firing->row, context);

	if (firing->machine->snapshot)
		trigger_snapshot(cpu, may_snapshot);
	if (firing->machine->exits)
		end_recording(cpu, firing->machine->exit_status, firing->time);
	fbt_firing_end(firing);
}

static void deliver_plain(struct fbt_firing *firing)
{
	u64 words[1 + FBTRACE_MAX_COUNTERS] __uninitialized;
	struct fbt_entry entry = entry_of(firing);
	u32 context = firing->event->context;
	struct fbt_cpu *cpu = firing->cpu;
	unsigned int count = cpu->sink->counters ? fbt_read_counters(cpu, words + 1) : 0;

	if (count) {
		*(struct fbtrace_field *)words = (struct fbtrace_field){
			.kind = FBTRACE_FIELD_COUNTERS,
			.size = count * sizeof(u64),
		};
		entry.fields = words;
		entry.field_words = 1 + count;
	}
	keep_verdict(cpu, context, fbt_stream_write(cpu, &entry, context));
}

/* Stands in for a return that cannot be caught, so that the call still closes. */
static void deliver_missed(struct fbt_firing *firing)
{
	u64 site = FBTRACE_TAG_ID(firing->tap->tag + firing->event->tag_step);
	struct fbt_entry entry = { .tag = FBTRACE_TAG(FBTRACE_REC_MISSED, 2),
				   .time = firing->time,
				   .values = &site };
	u32 context = firing->event->context;
	bool written = false;

	/* Whether a program would have wanted this return, nobody can say. */
	if (fbt_tap_always_records(firing->tap))
		written = fbt_stream_write(firing->cpu, &entry, context);
	else
		fbt_count_fault(firing->cpu, FBTRACE_FAULT_NOT_RUN);
	keep_verdict(firing->cpu, context, written);
}

/* An event with no values is a return that will be missed. */
static void deliver(struct fbt_cpu *cpu, const struct fbt_tap *tap, const struct fbt_event *event)
{
	struct fbt_firing firing __uninitialized;

	if (!admit_task(cpu, tap, event->context))
		return;
	firing.cpu = cpu;
	firing.tap = tap;
	firing.event = event;
	if (admit_call(&firing)) {
		if (!event->values)
			deliver_missed(&firing);
		else if (tap->rich)
			deliver_rich(&firing);
		else
			deliver_plain(&firing);
	}
	if (tap->rich)
		fbt_call_leave(&firing.call, cpu, event);
}

void fbt_sink_event(const struct fbt_tap *tap, const struct fbt_event *event)
{
	struct fbt_cpu *cpu = raw_cpu_ptr(tap->cpus);

	if (cpu->sink->handler)
		fbt_handler_call(cpu->sink->handler, event);
	else
		deliver(cpu, tap, event);
}

void fbt_sink_missed(const struct fbt_tap *tap, const struct fbt_event *event)
{
	struct fbt_cpu *cpu = raw_cpu_ptr(tap->cpus);

	if (!cpu->sink->handler)
		deliver(cpu, tap, event);
	else if (cpu->sink->handler->on_missed)
		cpu->sink->handler->on_missed(cpu->sink->handler->data);
}

void fbt_sink_typed(struct fbt_sink *sink, const struct fbt_typed *typed, u32 context)
{
	struct fbt_cpu *cpu = raw_cpu_ptr(sink->cpus);
	struct fbt_entry entry = { .tag = FBTRACE_TAG(FBTRACE_REC_TYPED, 2 + typed->words),
				   .typed = typed };

	if (!fbt_sink_is_on(sink) || !(typed->everywhere || fbt_in_scope(sink, current, context)))
		return;
	if (typed->words > FBT_MAX_TYPED_WORDS) {
		fbt_count_fault(cpu, FBTRACE_FAULT_PAYLOAD);
		return;
	}
	entry.time = fbt_clock_read(&sink->clock);
	fbt_stream_write(cpu, &entry, context);
	/* The lane may now name another task or context than the verdict does. */
	if (fbt_lane_of(context) == FBTRACE_LANE_MAIN)
		cpu->task = NULL;
}

/* Would a return of the current task matter to this tap? */
bool fbt_sink_wants(const struct fbt_tap *tap, u32 context)
{
	const struct fbt_cpu *cpu = raw_cpu_ptr(tap->cpus);

	if ((cpu->task == current && cpu->record_in == context) || cpu->sink->handler)
		return true;
	return smp_load_acquire(&cpu->sink->live) && fbt_wants_task(cpu->sink, current, context);
}

static void record_if_slow(struct fbt_firing *firing, const struct fbt_frame *frame)
{
	struct fbtrace_field *sample = fbt_firing_sample_room(firing);
	const struct fbt_sink *sink = firing->cpu->sink;
	struct fbt_entry entry = { .time = firing->time, .is_open = true };

	if (!(frame->cell.stamp & 1) ||
	    fbt_frame_age(frame, &sink->clock, firing->time) < sink->stores->slower_than ||
	    !fbt_rich_describe_open(frame, frame, firing->machine, &sample))
		return;
	entry.tag = FBTRACE_TAG(frame->site, 1);
	entry.fields = firing->machine->output;
	entry.field_words = firing->machine->length;
	entry.sample = sample;
	fbt_stream_write(firing->cpu, &entry, 0);
	firing->cpu->task = NULL;
}

/* The current task leaves the CPU for good, so the calls that it is in have had their time. */
void fbt_sink_task_dies(struct fbt_sink *sink)
{
	struct fbt_firing firing = { .cpu = raw_cpu_ptr(sink->cpus),
				     .event = &(struct fbt_event){} };
	struct fbt_thread *thread;

	if (!fbt_sink_is_on(sink))
		return;
	thread = fbt_thread_find(fbt_sink_threads(sink), current, 0);
	if (!thread || !fbt_firing_begin(&firing))
		return;
	firing.time = fbt_clock_read(&sink->clock);
	for (; thread->frames; fbt_frame_pop(fbt_sink_threads(sink), thread, 0))
		record_if_slow(&firing, thread->frames);
	fbt_firing_end(&firing);
}

/* Not an event, so a full ring drops it uncounted: the task's calls just stay open longer. */
void fbt_sink_task_gone(struct fbt_sink *sink, struct task_struct *task)
{
	struct fbt_cpu *cpu = raw_cpu_ptr(sink->cpus);
	u64 key = task->pid;

	if (!smp_load_acquire(&sink->live))
		return;
	/* After exit(), its open calls are still to be read. */
	if (fbt_sink_is_on(sink))
		fbt_threads_release(fbt_sink_threads(sink), task);
	if (sink->processes ? !test_bit(task->tgid, sink->processes) :
			      fbt_is_recorder(sink, task->tgid))
		return;
	cpu->task = NULL;
	fbt_stream_write_aside(cpu, FBTRACE_REC_EXIT, &key, 1);
}
