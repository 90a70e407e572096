// SPDX-License-Identifier: GPL-2.0
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>

#include "compat/unexported.h"
#include "fire/stream.h"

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

void fbt_describe_current(const struct fbt_sink *sink, struct fbtrace_task *task, u32 context)
{
	task->key = current->pid;
	task->context = fbt_context_kind(context);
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
		fbt_describe_current(sink, said, context);
		fbt_lane_say(&stream->lane, FBTRACE_REC_TASK, said, FBT_WORDS(*said));
	} else if (said->context != kind) {
		said->context = kind;
		fbt_lane_say(&stream->lane, FBTRACE_REC_CONTEXT, &kind, 1);
	}
}

static void count_collisions(struct fbt_stream *stream, u64 now)
{
	if (unlikely(local_read(&stream->collisions)))
		fbt_lane_lose(&stream->lane, now, local_xchg(&stream->collisions, 0));
}

static bool prepare_stream(struct fbt_stream *stream, u64 now, const struct fbt_record *record)
{
	count_collisions(stream, now);
	if (!fbt_lane_prepare(&stream->lane, now, fbt_record_words(record)))
		return false;
	if (stream->lane.must_say_task)
		stream->task = NULL;
	stream->lane.must_say_task = false;
	return true;
}

static void wake_reader(struct fbt_cpu *cpu, struct fbt_lane *lane)
{
	/* Where no IPI may be sent, the wake-up stays due and the next event tries. */
	if (lane->head >= lane->wake_at && fbt_may_queue_work() && fbt_lane_wake_due(lane))
		irq_work_queue(&cpu->wake);
}

/* Wakes the reader for something other than events. Where no IPI may be sent, it stays due. */
void fbt_alert_reader(struct fbt_cpu *cpu)
{
	bool may = fbt_may_queue_work();

	smp_store_mb(cpu->sink->alert_due, !may);
	if (may)
		irq_work_queue(&cpu->wake);
}

void fbt_count_fault(struct fbt_cpu *cpu, enum fbtrace_fault fault)
{
	if (likely(this_cpu_inc_return(cpu->sink->cpus->faults[fault]) > 1))
		return;
	WRITE_ONCE(cpu->sink->has_news, true);
	fbt_alert_reader(cpu);
}

/* Returns how many there are, or 0. */
unsigned int fbt_read_counters(struct fbt_cpu *cpu, u64 *values)
{
	const struct fbt_counters *counters = cpu->sink->counters;
	unsigned int i;

	for (i = 0; counters && i < counters->count; i++) {
		struct perf_event *event = counters->events[raw_smp_processor_id()][i];

		/* One whose CPU has been offline stands still, with no error. */
		if (!event || READ_ONCE(event->state) != PERF_EVENT_STATE_ACTIVE ||
		    kernel_call(perf_event_read_local)(event, &values[i], NULL, NULL)) {
			fbt_count_fault(cpu, FBTRACE_FAULT_COUNTER);
			return 0;
		}
	}
	return i;
}

/* NMIs, debug traps and machine checks can nest, and land in the writer of a lane. */
static bool begin_writing(struct fbt_stream *stream)
{
	if (unlikely(READ_ONCE(stream->writing)))
		return false;
	WRITE_ONCE(stream->writing, true);
	barrier();
	return true;
}

static void end_writing(struct fbt_cpu *cpu, struct fbt_stream *stream)
{
	wake_reader(cpu, &stream->lane);
	barrier();
	WRITE_ONCE(stream->writing, false);
}

/* An event that finds no room is counted as lost. */
bool fbt_stream_write(struct fbt_cpu *cpu, u64 ticks, const struct fbt_record *record, u32 context,
		      bool urgent)
{
	struct fbt_stream *stream = &cpu->streams[fbt_lane_of(context)];
	u64 now = ticks - stream->lane.bias;
	bool written;

	if (!begin_writing(stream)) {
		local_inc(&stream->collisions);
		return false;
	}
	stream->lane.history.urgent = urgent;
	written = prepare_stream(stream, now, record);
	stream->lane.history.urgent = false;
	if (written) {
		introduce_current(cpu->sink, stream, context);
		fbt_lane_write(&stream->lane, now, record);
	} else {
		fbt_lane_lose(&stream->lane, now, 1);
	}
	end_writing(cpu, stream);
	return written;
}

/*
 * For a record that is no event and no part of what the current task did, so
 * that a full ring drops it with no gap. Not for NMIs.
 */
bool fbt_stream_write_aside(struct fbt_cpu *cpu, enum fbtrace_record_id id, const void *data,
			    unsigned int words)
{
	struct fbt_stream *stream = &cpu->streams[FBTRACE_LANE_MAIN];
	const struct fbt_record record = fbt_record_of(id, data, words);
	u64 now = fbt_clock_read(&cpu->sink->clock) - stream->lane.bias;
	bool written = prepare_stream(stream, now, &record);

	if (!stream->task)
		fbt_drop_verdict(cpu);
	/* The task that leaves may have had no event yet, and the reader would not know it. */
	if (written && id == FBTRACE_REC_SWITCH_OUT && stream->task != current) {
		introduce_current(cpu->sink, stream, 0);
		fbt_drop_verdict(cpu);
	}
	if (written)
		fbt_lane_write(&stream->lane, now, &record);
	wake_reader(cpu, &stream->lane);
	return written;
}

/* It has no time but its sample's. */
bool fbt_stream_write_update(struct fbt_cpu *cpu, const u64 *fields, unsigned int words,
			     const struct fbtrace_field *sample)
{
	struct fbt_stream *stream = &cpu->updates;
	const struct fbt_record record = {
		.tag = FBTRACE_TAG(0, 1),
		.fields = fields,
		.field_words = words,
		.sample = sample,
	};
	bool written;

	if (!begin_writing(stream))
		return false;
	written = fbt_lane_prepare(&stream->lane, 0, fbt_record_words(&record));
	if (written)
		fbt_lane_write(&stream->lane, 0, &record);
	end_writing(cpu, stream);
	return written;
}

/* Called once nothing writes to it any more. */
void fbt_stream_close(struct fbt_stream *stream)
{
	count_collisions(stream, max(stream->lane.time + stream->lane.bias, stream->lane.gap.last) -
					 stream->lane.bias);
	fbt_lane_publish(&stream->lane);
}
