// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>
#include <linux/pid_namespace.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "clock.h"
#include "counts.h"
#include "events.h"
#include "fire/jump.h"
#include "fire/stream.h"
#include "modules.h"
#include "probe.h"
#include "scripts.h"
#include "stores.h"

LIST_HEAD(fbt_recordings);

static void wake_readers(struct irq_work *work)
{
	wake_up_interruptible(&container_of(work, struct fbt_cpu, wake)->sink->readers);
}

struct fbt_recording *fbt_recording_create(bool standing)
{
	struct fbt_recording *recording = kzalloc(sizeof(*recording), GFP_KERNEL);
	int cpu;

	if (!recording)
		return NULL;
	recording->sink.cpus = alloc_percpu(struct fbt_cpu);
	if (!recording->sink.cpus) {
		kfree(recording);
		return NULL;
	}
	for_each_possible_cpu(cpu) {
		struct fbt_cpu *state = per_cpu_ptr(recording->sink.cpus, cpu);

		state->sink = &recording->sink;
		init_irq_work(&state->wake, wake_readers);
	}
	init_waitqueue_head(&recording->sink.readers);
	INIT_LIST_HEAD(&recording->probes);
	INIT_LIST_HEAD(&recording->scripts);
	recording->standing = standing;
	recording->next_site = FBTRACE_FIRST_SITE;
	list_add_tail(&recording->link, &fbt_recordings);
	return recording;
}

/* It has been stopped. */
void fbt_recording_destroy(struct fbt_recording *recording)
{
	fbt_probes_clear(recording);
	fbt_scripts_clear(recording);
	list_del(&recording->link);
	fbt_buffer_free(&recording->notes);
	fbt_buffer_free(&recording->retired_counts);
	fbt_gate_give_back(recording);
	free_percpu(recording->sink.cpus);
	kfree(recording);
}

/* Returns 0 if the caller can see no such process. */
static pid_t global_tgid(pid_t visible)
{
	struct task_struct *task;
	pid_t tgid;

	rcu_read_lock();
	task = pid_task(find_vpid(visible), PIDTYPE_PID);
	tgid = task ? task->tgid : 0;
	rcu_read_unlock();
	return tgid;
}

static unsigned long *alloc_pid_bitmap(void)
{
	return vzalloc(BITS_TO_LONGS(PID_MAX_LIMIT) * sizeof(long));
}

static int select_processes(struct fbt_sink *sink, struct fbtrace_start *start, const u32 *pids)
{
	int i, count = 0;

	sink->scope = start->scope;
	sink->recorder = current->tgid;
	sink->launcher = -1;
	memset(sink->ignored, 0, sizeof(sink->ignored));
	for (i = 0; i < FBTRACE_MAX_IGNORED; i++) {
		sink->ignored[count] = global_tgid(start->ignored[i]);
		count += sink->ignored[count] != 0;
	}
	if (start->scope == FBTRACE_SCOPE_ALL)
		return 0;

	sink->processes = alloc_pid_bitmap();
	if (!sink->processes)
		return -ENOMEM;
	for (i = 0; i < start->nr_pids; i++) {
		pid_t process = global_tgid(pids[i]);

		if (!process) {
			start->missing_pid = pids[i];
			return -ESRCH;
		}
		set_bit(process, sink->processes);
	}
	return 0;
}

static int set_up_switches(struct fbt_recording *recording, struct fbtrace_start *start)
{
	if (!fbt_probes_record_calls(recording))
		start->flags &= ~FBTRACE_START_SWITCHES;
	if (!(start->flags & FBTRACE_START_SWITCHES))
		return 0;
	recording->sink.watched = alloc_pid_bitmap();
	return recording->sink.watched ? 0 : -ENOMEM;
}

static void free_filter(struct fbt_sink *sink)
{
	vfree(sink->processes);
	vfree(sink->watched);
	sink->processes = sink->watched = NULL;
	sink->counters = NULL;
	sink->stores = NULL;
}

static int add_stores(struct fbt_recording *recording)
{
	struct fbt_needs needs = fbt_scripts_needs(recording);
	const struct fbt_sink *sink = &recording->sink;
	int err = 0;

	recording->needs_exact_time = needs.flags & FBTRACE_SCRIPT_EXACT_TIME;
	if (needs.flags & FBTRACE_SCRIPT_AGGREGATES)
		err = fbt_stores_add_tables(sink->stores, needs.table_size);
	if (needs.flags & FBTRACE_SCRIPT_USER_STACKS)
		err = err ?: fbt_stores_add_samples(sink->stores);
	if (sink->max_depth || fbt_probes_need_threads(recording))
		err = err ?: fbt_stores_add_threads(sink->stores);
	return err;
}

int fbt_recording_equip(struct fbt_recording *recording)
{
	return add_stores(recording) ?: fbt_clock_review(recording);
}

/* Standing probes may get a key with a user stack at any time. */
static size_t updates_size(const struct fbt_recording *recording, size_t ring_size)
{
	if (fbt_scripts_needs(recording).flags & FBTRACE_SCRIPT_USER_KEYS)
		return ring_size;
	return recording->standing ? min_t(size_t, ring_size, SZ_512K) : FBTRACE_RING_MIN;
}

static int prepare(struct fbt_recording *recording, struct fbtrace_start *start, const u32 *pids,
		   struct fbt_outfit *outfit)
{
	struct fbt_sink *sink = &recording->sink;
	int cpu, err;

	sink->has_roots = fbt_probes_have_root(recording);
	sink->max_depth = start->depth;
	sink->counters = outfit->counters;
	sink->stores = &outfit->stores;
	sink->stores->slower_than = start->slower_than;
	sink->flight = start->flags & FBTRACE_START_FLIGHT;
	sink->holds = sink->quiet_until = sink->end = 0;
	sink->has_news = false;
	sink->exit_status = -1;
	atomic_set(&sink->passed_over, 0);
	for_each_possible_cpu(cpu)
		per_cpu_ptr(sink->cpus, cpu)->gated = NULL;
	recording->greets = start->flags & FBTRACE_START_GREET;
	recording->is_late = recording->tsc_failed = false;

	fbt_scripts_sweep(recording);
	err = select_processes(sink, start, pids);
	err = err ?: set_up_switches(recording, start);
	err = err ?: add_stores(recording);
	fbt_clock_start(recording);
	err = err ?: fbt_clock_note(recording);
	err = err ?: fbt_scripts_describe(recording);
	err = err ?: fbt_modules_describe(recording, start->last_load);
	return err ?: fbt_probes_describe(recording, &recording->notes);
}

int fbt_recording_start(struct fbt_recording *recording, struct fbtrace_start *start,
			const u32 *pids, struct fbt_outfit *outfit)
{
	struct fbt_sink *sink = &recording->sink;
	struct fbt_ring *rings;
	int err;

	if (recording->running)
		return -EBUSY;
	fbt_buffer_free(&recording->notes);
	err = prepare(recording, start, pids, outfit);
	if (err)
		goto fail;
	rings = fbt_rings_alloc(sink, start->ring_size, updates_size(recording, start->ring_size));
	err = PTR_ERR_OR_ZERO(rings);
	if (err)
		goto fail;
	sink->pid_ns = get_pid_ns(task_active_pid_ns(current));
	err = fbt_tasks_follow(sink);
	if (err) {
		put_pid_ns(sink->pid_ns);
		fbt_rings_free(rings);
		goto fail;
	}

	start->by_tsc = sink->clock.by_tsc;
	start->time_offset = sink->clock.namespace_offset;
	start->nr_cpus = nr_cpu_ids;
	recording->stray_calls_before = fbt_stray_calls();
	fbt_counts_reset(recording);
	recording->running = true;
	smp_store_release(&sink->live, true);
	fbt_gate_update(recording);
	sink->listener.sink = start->flags & FBTRACE_START_TYPED ? sink : NULL;
	if (sink->listener.sink)
		fbt_events_add_listener(&sink->listener);
	smp_store_release(&outfit->rings, rings);
	return 0;

fail:
	fbt_buffer_free(&recording->notes);
	free_filter(sink);
	fbt_stores_free(&outfit->stores);
	return err;
}

/* The fast path asks nothing but the last verdict, so those have to go too. */
static void silence(struct fbt_sink *sink)
{
	int cpu;

	cmpxchg(&sink->end, 0, fbt_clock_sample(&sink->clock).ticks);
	WRITE_ONCE(sink->live, false);
	fbt_fire_sync();
	for_each_possible_cpu(cpu)
		WRITE_ONCE(per_cpu_ptr(sink->cpus, cpu)->task, NULL);
	fbt_fire_sync();
}

/* Needs no fbt_lock, only that the recording does not stop meanwhile. */
void fbt_recording_sum_up(const struct fbt_recording *recording, struct fbtrace_status *status)
{
	const struct fbt_sink *sink = &recording->sink;
	int cpu, fault, exit_status = READ_ONCE(sink->exit_status);

	*status = (struct fbtrace_status){
		.now = fbt_clock_sample(&sink->clock),
		.stray_calls = fbt_stray_calls() - recording->stray_calls_before,
		.tsc_failed = READ_ONCE(recording->tsc_failed) ||
			      fbt_clock_has_failed(&sink->clock),
		.exited = exit_status >= 0,
		.exit_status = max(exit_status, 0),
	};
	for_each_possible_cpu(cpu) {
		for (fault = 0; fault < FBTRACE_FAULTS; fault++)
			status->faults[fault] +=
				READ_ONCE(per_cpu_ptr(sink->cpus, cpu)->faults[fault]);
	}
}

/* The notes stay, for the recorder's last read. */
void fbt_recording_stop(struct fbt_recording *recording, struct fbtrace_status *status)
{
	struct fbt_sink *sink = &recording->sink;
	int cpu, lane;

	if (sink->listener.sink)
		fbt_events_remove_listener(&sink->listener);
	silence(sink);
	fbt_gate_update(recording);
	fbt_tasks_unfollow(sink);
	for_each_possible_cpu(cpu) {
		struct fbt_cpu *state = per_cpu_ptr(sink->cpus, cpu);

		irq_work_sync(&state->wake);
		for (lane = 0; lane < FBTRACE_LANES; lane++)
			fbt_stream_close(&state->streams[lane]);
	}

	fbt_recording_sum_up(recording, status);
	for_each_possible_cpu(cpu)
		memset(per_cpu_ptr(sink->cpus, cpu)->faults, 0,
		       sizeof_field(struct fbt_cpu, faults));
	put_pid_ns(sink->pid_ns);
	free_filter(sink);
	recording->running = false;
	fbt_modules_welcome(recording, U64_MAX);
}
