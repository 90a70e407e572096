// SPDX-License-Identifier: GPL-2.0
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>

#include "compat/unexported.h"
#include "fire/context.h"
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

static bool prepare_stream(struct fbt_stream *stream, u64 ticks, unsigned int extra)
{
	u64 now = ticks - stream->lane.bias;

	count_collisions(stream, now);
	if (!fbt_lane_prepare(&stream->lane, now, extra))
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

static void copy_words(u64 *to, const u64 *from, unsigned int count)
{
	while (count--)
		*to++ = *from++;
}

static unsigned int sample_words(const struct fbt_entry *entry)
{
	return entry->sample ? FBTRACE_FIELD_WORDS(entry->sample->size) : 0;
}

static void put_entry(struct fbt_lane *lane, const struct fbt_entry *entry)
{
	unsigned int nr_values = FBTRACE_TAG_WORDS(entry->tag) - 1;
	u64 *data = fbt_lane_next(lane)->data +
		    (entry->field_words ? FBT_WORDS(struct fbtrace_rich) : 0);
	u64 now = entry->time - lane->bias;

	if (entry->typed)
		fbt_typed_encode(entry->typed, data);
	else
		copy_words(data, entry->values, nr_values - !!entry->call_site);
	if (entry->call_site)
		data[nr_values - 1] = *entry->call_site;
	if (!entry->field_words) {
		fbt_lane_put(lane, entry->tag, now, data, 0);
		return;
	}

	copy_words(data + nr_values, entry->fields, entry->field_words);
	if (entry->sample)
		memcpy(data + nr_values + entry->field_words, entry->sample,
		       sample_words(entry) * sizeof(u64));
	fbt_lane_put_rich(lane, entry->is_open ? FBTRACE_REC_OPEN : FBTRACE_REC_RICH, entry->tag,
			  now, nr_values + entry->field_words + sample_words(entry));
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
bool fbt_stream_write(struct fbt_cpu *cpu, const struct fbt_entry *entry, u32 context)
{
	struct fbt_stream *stream = &cpu->streams[fbt_lane_of(context)];
	bool written;

	if (!begin_writing(stream)) {
		local_inc(&stream->collisions);
		return false;
	}
	stream->lane.history.urgent = entry->urgent;
	written = prepare_stream(stream, entry->time,
				 FBTRACE_TAG_WORDS(entry->tag) + entry->field_words +
					 sample_words(entry));
	stream->lane.history.urgent = false;
	if (written) {
		introduce_current(cpu->sink, stream, context);
		put_entry(&stream->lane, entry);
	} else {
		fbt_lane_lose(&stream->lane, entry->time - stream->lane.bias, 1);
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
	struct fbt_entry entry = {
		.tag = FBTRACE_TAG(id, 1 + words),
		.time = fbt_clock_read(&cpu->sink->clock),
		.values = data,
	};
	bool written = prepare_stream(stream, entry.time, words);

	if (!stream->task)
		cpu->task = NULL;
	/* The task that leaves may have had no event yet, and the reader would not know it. */
	if (written && id == FBTRACE_REC_SWITCH_OUT && stream->task != current) {
		introduce_current(cpu->sink, stream, 0);
		cpu->task = NULL;
	}
	if (written)
		put_entry(&stream->lane, &entry);
	wake_reader(cpu, &stream->lane);
	return written;
}

/* It has no time but its sample's. */
bool fbt_stream_write_update(struct fbt_cpu *cpu, const u64 *fields, unsigned int words,
			     const struct fbtrace_field *sample)
{
	struct fbt_stream *stream = &cpu->updates;
	struct fbt_entry entry = {
		.tag = FBTRACE_TAG(0, 1),
		.fields = fields,
		.field_words = words,
		.sample = sample,
	};
	bool written;

	if (!begin_writing(stream))
		return false;
	written = fbt_lane_prepare(&stream->lane, 0, words + sample_words(&entry));
	if (written)
		put_entry(&stream->lane, &entry);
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
