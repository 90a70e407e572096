// SPDX-License-Identifier: GPL-2.0
/* The slow path of an event: filter it, say what changed, write it, wake the reader. */
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/timekeeping.h>
#include <asm/msr.h>

#include "fire/context.h"
#include "fire/sink.h"

static u64 read_clock(const struct fbt_sink *sink)
{
	return sink->clock == FBTRACE_CLOCK_TSC ? rdtsc() : ktime_get_mono_fast_ns();
}

static bool task_selected(const struct fbt_sink *sink, const struct task_struct *task, u32 context)
{
	/* The recorder would feed on itself, but interrupts that hit it are real. */
	if (task->tgid == sink->recorder && !context)
		return false;
	return !sink->processes || test_bit(task->tgid, sink->processes);
}

static bool wants_current(const struct fbt_sink *sink, u32 context)
{
	return task_selected(sink, current, context) &&
	       (!sink->graph || fbt_graph_is_inside(sink->graph, context));
}

static u32 visible_id(const struct pid *pid, const struct pid_namespace *ns)
{
	if (!pid || ns->level > pid->level || pid->numbers[ns->level].ns != ns)
		return 0;
	return pid->numbers[ns->level].nr;
}

static void describe_current(const struct fbt_sink *sink, struct fbtrace_task *task)
{
	task->key = current->pid;
	if (sink->pid_ns->level) {
		task->pid =
			visible_id(READ_ONCE(current->signal->pids[PIDTYPE_TGID]), sink->pid_ns);
		task->tid = visible_id(READ_ONCE(current->thread_pid), sink->pid_ns);
	} else {
		/* Unlike the struct pid, these last to the task's final instruction. */
		task->pid = current->tgid;
		task->tid = current->pid;
	}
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

static bool prepare_stream(struct fbt_stream *stream, u64 now)
{
	count_collisions(stream, now);
	/* A reader takes the task record after a gap as its cue to distrust open calls. */
	if (stream->lane.gap.count)
		stream->task = NULL;
	return fbt_lane_prepare(&stream->lane, now);
}

static void wake_reader(struct fbt_cpu *cpu, struct fbt_lane *lane)
{
	/* Where no IPI may be sent, the wake-up stays due and the next event tries. */
	if (lane->head >= lane->wake_at && cpu_online(raw_smp_processor_id()) &&
	    rcu_is_watching() && fbt_lane_wake_due(lane))
		irq_work_queue(&cpu->wake);
}

/* Returns false if the event was lost. */
static bool write_event(struct fbt_cpu *cpu, u32 tag, const u64 *values, u32 context)
{
	struct fbt_stream *stream = &cpu->streams[fbt_lane_of(context)];
	bool written;
	u64 now;

	/* NMIs, debug traps and machine checks share a lane, and can nest. */
	if (unlikely(READ_ONCE(stream->writing))) {
		local_inc(&stream->collisions);
		return false;
	}
	WRITE_ONCE(stream->writing, true);
	barrier();

	now = read_clock(cpu->sink);
	written = prepare_stream(stream, now);
	if (written) {
		u64 *data;
		int i;

		introduce_current(cpu->sink, stream, context);
		data = fbt_lane_next(&stream->lane)->data;
		for (i = 0; i < FBTRACE_TAG_WORDS(tag) - 1; i++)
			data[i] = values[i];
		fbt_lane_put(&stream->lane, tag, now, values, 0);
	} else {
		fbt_lane_lose(&stream->lane, now, 1);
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

	cpu->task = current;
	cpu->record_in = FBT_NO_CONTEXT;
	cpu->ignore_in = FBT_NO_CONTEXT;
	if (!wants_current(sink, context))
		cpu->ignore_in = context;
	else if (written && !cpu->renaming && sink->clock == FBTRACE_CLOCK_TSC &&
		 !(sink->graph && sink->graph->max_depth))
		cpu->record_in = context;
}

static void deliver(const struct fbt_tap *tap, enum fbtrace_point point, u32 tag, const u64 *values,
		    u32 context)
{
	struct fbt_cpu *cpu = raw_cpu_ptr(tap->cpus);
	struct fbt_sink *sink = cpu->sink;
	bool written = false;

	if (!smp_load_acquire(&sink->live))
		return;
	if (task_selected(sink, current, context) &&
	    (!sink->graph || fbt_graph_step(sink->graph, tap, point, context)))
		written = write_event(cpu, tag, values, context);
	keep_verdict(cpu, context, written);
}

void fbt_sink_event(const struct fbt_tap *tap, enum fbtrace_point point, u32 tag_step,
		    const u64 *values, u32 context)
{
	deliver(tap, point, tap->tag + tag_step, values, context);
}

/* Stands in for a return that cannot be caught, so that the call still closes. */
void fbt_sink_missed(const struct fbt_tap *tap, u32 tag_step, u32 context)
{
	u64 site = FBTRACE_TAG_ID(tap->tag + tag_step);

	deliver(tap, FBTRACE_RETURN, FBTRACE_TAG(FBTRACE_REC_MISSED, 2), &site, context);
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
	if (prepare_stream(stream, now))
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
