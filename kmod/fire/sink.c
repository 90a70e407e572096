// SPDX-License-Identifier: GPL-2.0
/* The slow path of an event: filter it, say what changed, write it, wake the reader. */
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/timekeeping.h>
#include <asm/msr.h>

#include "fire/context.h"
#include "fire/firing.h"
#include "fire/sink.h"

static u64 read_clock(const struct fbt_sink *sink)
{
	return sink->clock == FBTRACE_CLOCK_TSC ? rdtsc() : ktime_get_mono_fast_ns();
}

static bool is_recorder(const struct fbt_sink *sink, pid_t process)
{
	int i;

	for (i = 0; i < FBTRACE_MAX_IGNORED && sink->ignored[i]; i++) {
		if (sink->ignored[i] == process)
			return true;
	}
	return process == sink->recorder;
}

static bool task_selected(const struct fbt_sink *sink, const struct task_struct *task, u32 context)
{
	/* The recorder would feed on itself, but interrupts that hit it are real. */
	if (!context && is_recorder(sink, task->tgid))
		return false;
	return !sink->processes || test_bit(task->tgid, sink->processes);
}

static bool wants_current(const struct fbt_sink *sink, u32 context)
{
	return task_selected(sink, current, context) &&
	       (!sink->graph || fbt_graph_is_inside(sink->graph, context));
}

/* The current task's PIDTYPE_PID or PIDTYPE_TGID as @ns sees it, or 0 if it does not. */
u32 fbt_visible_id(const struct pid_namespace *ns, enum pid_type type)
{
	const struct pid *pid;

	/* Unlike the struct pid, these last to the task's final instruction. */
	if (!ns->level)
		return type == PIDTYPE_PID ? current->pid : current->tgid;

	pid = type == PIDTYPE_PID ? READ_ONCE(current->thread_pid) :
				    READ_ONCE(current->signal->pids[PIDTYPE_TGID]);
	if (!pid || ns->level > pid->level || pid->numbers[ns->level].ns != ns)
		return 0;
	return pid->numbers[ns->level].nr;
}

static void describe_current(const struct fbt_sink *sink, struct fbtrace_task *task)
{
	task->key = current->pid;
	task->pid = fbt_visible_id(sink->pid_ns, PIDTYPE_TGID);
	task->tid = fbt_visible_id(sink->pid_ns, PIDTYPE_PID);
	__builtin_memcpy(task->comm, current->comm, sizeof(task->comm));
}

static bool same_comm(const char *a, const char *b)
{
	const u64 *x = (const u64 *)a, *y = (const u64 *)b;

	return x[0] == y[0] && x[1] == y[1];
}

static void introduce_current(const struct fbt_sink *sink, struct fbt_stream *stream, u32 context)
{
	struct fbtrace_task *said = &stream->said;
	u64 kind = fbt_context_kind(context);

	if (stream->task != current || said->key != current->pid ||
	    !same_comm(said->comm, current->comm)) {
		stream->task = current;
		describe_current(sink, said);
		said->context = kind;
		fbt_lane_put_control(&stream->lane, FBTRACE_REC_TASK, said, FBT_WORDS(*said));
	} else if (said->context != kind) {
		said->context = kind;
		fbt_lane_put_control(&stream->lane, FBTRACE_REC_CONTEXT, &kind, 1);
	}
}

static void count_collisions(struct fbt_stream *stream, u64 now)
{
	if (unlikely(local_read(&stream->collisions)))
		fbt_lane_lose(&stream->lane, now, local_xchg(&stream->collisions, 0));
}

static bool prepare_stream(struct fbt_stream *stream, u64 now, unsigned int extra)
{
	count_collisions(stream, now);
	/* A reader takes the task record after a gap as its cue to distrust open calls. */
	if (stream->lane.gap.count)
		stream->task = NULL;
	return fbt_lane_prepare(&stream->lane, now, extra);
}

static void wake_reader(struct fbt_cpu *cpu, struct fbt_lane *lane)
{
	/* Where no IPI may be sent, the wake-up stays due and the next event tries. */
	if (lane->head >= lane->wake_at && fbt_may_queue_work() && fbt_lane_wake_due(lane))
		irq_work_queue(&cpu->wake);
}

/* What there is to write. */
struct entry {
	u32 tag;
	u64 time;
	const u64 *values;
	const u64 *fields;
	unsigned int field_words;
};

static void copy_words(u64 *to, const u64 *from, unsigned int count)
{
	while (count--)
		*to++ = *from++;
}

static void put_entry(struct fbt_lane *lane, const struct entry *entry)
{
	unsigned int nr_values = FBTRACE_TAG_WORDS(entry->tag) - 1;
	u64 *data = fbt_lane_next(lane)->data;

	if (!entry->field_words) {
		copy_words(data, entry->values, nr_values);
		fbt_lane_put(lane, entry->tag, entry->time, data, 0);
		return;
	}
	copy_words(data + 1, entry->values, nr_values);
	copy_words(data + 1 + nr_values, entry->fields, entry->field_words);
	fbt_lane_put_rich(lane, entry->tag, entry->time, nr_values + entry->field_words);
}

/* Returns false if the event was lost. */
static bool write_entry(struct fbt_cpu *cpu, const struct entry *entry, u32 context)
{
	struct fbt_stream *stream = &cpu->streams[fbt_lane_of(context)];
	bool written;

	/* NMIs, debug traps and machine checks share a lane, and can nest. */
	if (unlikely(READ_ONCE(stream->writing))) {
		local_inc(&stream->collisions);
		return false;
	}
	WRITE_ONCE(stream->writing, true);
	barrier();

	written = prepare_stream(stream, entry->time,
				 FBTRACE_TAG_WORDS(entry->tag) + entry->field_words);
	if (written) {
		introduce_current(cpu->sink, stream, context);
		put_entry(&stream->lane, entry);
	} else {
		fbt_lane_lose(&stream->lane, entry->time, 1);
	}
	wake_reader(cpu, &stream->lane);

	barrier();
	WRITE_ONCE(stream->writing, false);
	return written;
}

/* Lets the fast path deal with the task's next events in this context. */
static void keep_verdict(struct fbt_cpu *cpu, u32 context, bool written)
{
	const struct fbt_sink *sink = cpu->sink;

	if (fbt_lane_of(context) != FBTRACE_LANE_MAIN)
		return;
	if (cpu->renaming && !strncmp(current->comm, cpu->new_name, TASK_COMM_LEN - 1))
		cpu->renaming = false;

	cpu->task = READ_ONCE(sink->exit_status) < 0 ? current : NULL;
	cpu->record_in = FBT_NO_CONTEXT;
	cpu->ignore_in = FBT_NO_CONTEXT;
	cpu->tally_in = FBT_NO_CONTEXT;
	if (!wants_current(sink, context))
		cpu->ignore_in = context;
	else if (written && !cpu->renaming && sink->clock == FBTRACE_CLOCK_TSC &&
		 !(sink->graph && sink->graph->max_depth))
		cpu->record_in = context;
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

/* Is the recording on, and this event within its filters? Keeps the graph's count. */
static bool admit(struct fbt_cpu *cpu, const struct fbt_tap *tap, enum fbtrace_point point,
		  u32 context)
{
	struct fbt_sink *sink = cpu->sink;

	if (!smp_load_acquire(&sink->live) || READ_ONCE(sink->exit_status) >= 0)
		return false;
	if (task_selected(sink, current, context) &&
	    (!sink->graph || fbt_graph_step(sink->graph, tap, point, context)))
		return true;
	keep_verdict(cpu, context, false);
	return false;
}

static bool always_records(const struct fbt_tap *tap)
{
	return !tap->program || tap->program->flags & FBTRACE_PROGRAM_ALWAYS;
}

static void deliver_rich(struct fbt_cpu *cpu, const struct fbt_tap *tap,
			 const struct fbt_event *event, struct entry *entry)
{
	struct fbt_firing firing __uninitialized;
	bool written = false;

	if (!fbt_firing_begin(&firing, cpu, tap, event, entry->time)) {
		if (always_records(tap))
			local_inc(&cpu->streams[FBTRACE_LANE_NMI].collisions);
		else
			this_cpu_inc(tap->cpus->faults[FBTRACE_FAULT_NOT_RUN]);
		return;
	}
	if (fbt_firing_run(&firing)) {
		entry->values = firing.values;
		entry->fields = firing.machine->output;
		entry->field_words = firing.machine->length;
		written = write_entry(cpu, entry, event->context);
		keep_verdict(cpu, event->context, written);
	} else if (cpu->sink->graph) {
		/* The task may just have entered or left it. */
		keep_verdict(cpu, event->context, false);
	} else if (tap->tallies && firing.row) {
		keep_tally(cpu, tap, firing.row, event->context);
	}
	fbt_firing_end(&firing);
}

void fbt_sink_event(const struct fbt_tap *tap, const struct fbt_event *event)
{
	struct fbt_cpu *cpu = raw_cpu_ptr(tap->cpus);
	struct entry entry = { .tag = tap->tag, .values = event->values };

	if (!admit(cpu, tap, event->exit ? FBTRACE_RETURN : FBTRACE_ENTRY, event->context))
		return;
	entry.time = read_clock(cpu->sink);
	if (event->exit)
		entry.tag += event->exit->tag_step;
	if (tap->rich)
		deliver_rich(cpu, tap, event, &entry);
	else
		keep_verdict(cpu, event->context, write_entry(cpu, &entry, event->context));
}

/* Stands in for a return that cannot be caught, so that the call still closes. */
void fbt_sink_missed(const struct fbt_tap *tap, u32 tag_step, u32 context)
{
	struct fbt_cpu *cpu = raw_cpu_ptr(tap->cpus);
	u64 site = FBTRACE_TAG_ID(tap->tag + tag_step);
	struct entry entry = { .tag = FBTRACE_TAG(FBTRACE_REC_MISSED, 2), .values = &site };

	if (!admit(cpu, tap, FBTRACE_RETURN, context))
		return;
	/* Whether its program would have wanted this return, nobody can say. */
	if (!always_records(tap)) {
		this_cpu_inc(tap->cpus->faults[FBTRACE_FAULT_NOT_RUN]);
		keep_verdict(cpu, context, false);
		return;
	}
	entry.time = read_clock(cpu->sink);
	keep_verdict(cpu, context, write_entry(cpu, &entry, context));
}

/* Would a return of the current task matter to this tap? */
bool fbt_sink_wants(const struct fbt_tap *tap, u32 context)
{
	const struct fbt_cpu *cpu = raw_cpu_ptr(tap->cpus);

	if (cpu->task == current && cpu->record_in == context)
		return true;
	return smp_load_acquire(&cpu->sink->live) && wants_current(cpu->sink, context);
}

/* Not an event, so a full ring drops it uncounted: the task's calls just stay open longer. */
void fbt_sink_task_gone(struct fbt_sink *sink, struct task_struct *task)
{
	struct fbt_cpu *cpu = raw_cpu_ptr(sink->cpus);
	struct fbt_stream *stream = &cpu->streams[FBTRACE_LANE_MAIN];
	u64 key = task->pid, now;

	if (!smp_load_acquire(&sink->live) || !task_selected(sink, task, 0))
		return;
	if (sink->graph)
		fbt_graph_forget(sink->graph, task);

	now = read_clock(sink);
	cpu->task = NULL;
	if (prepare_stream(stream, now, 0))
		fbt_lane_put(&stream->lane, FBTRACE_TAG(FBTRACE_REC_EXIT, 2), now, &key, 1);
}

/* Called once nothing writes to the CPU's ring any more. */
void fbt_sink_close_cpu(struct fbt_cpu *cpu)
{
	int lane;

	for (lane = 0; lane < FBTRACE_LANES; lane++) {
		struct fbt_stream *stream = &cpu->streams[lane];

		count_collisions(stream, max(stream->lane.time, stream->lane.gap.last));
		fbt_lane_close(&stream->lane);
	}
}
