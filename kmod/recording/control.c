// SPDX-License-Identifier: GPL-2.0
#include "base/grace.h"
#include "fire/jump.h"
#include "fire/stream.h"
#include "provider/gate.h"
#include "recording/clock.h"
#include "recording/commit.h"
#include "recording/control.h"
#include "recording/describe.h"
#include "recording/greeting.h"
#include "recording/scope.h"
#include "recording/scripts.h"
#include "recording/stores.h"

static bool has_root(const struct fbt_recording *recording)
{
	const struct fbt_request *request;

	fbt_for_each_request(request, recording) {
		if (request->flags & FBTRACE_PROBE_GRAPH)
			return true;
	}
	return false;
}

static bool program_has(const struct fbt_request *request, enum fbtrace_point point, u8 flags)
{
	const struct fbt_program *program = fbt_program_of(&request->enablings[point]);

	return program && program->flags & flags;
}

static bool needs_threads(const struct fbt_recording *recording)
{
	const struct fbt_request *request;

	fbt_for_each_request(request, recording) {
		if (request->flags & (FBTRACE_PROBE_GRAPH | FBTRACE_PROBE_HEAD) ||
		    program_has(request, FBTRACE_ENTRY, FBTRACE_PROGRAM_FRAME))
			return true;
	}
	return false;
}

/* Will the trace have both ends of some call? A script that only aggregates has none. */
static bool records_calls(const struct fbt_recording *recording)
{
	const struct fbt_request *request;

	fbt_for_each_request(request, recording) {
		if (request->points & FBTRACE_POINT_BIT(FBTRACE_RETURN) &&
		    (request->points == FBTRACE_BOTH_POINTS || recording->standing) &&
		    (fbt_always_records(&request->enablings[FBTRACE_RETURN]) ||
		     program_has(request, FBTRACE_RETURN, FBTRACE_PROGRAM_WHOLE_CALL)))
			return true;
	}
	return false;
}

int fbt_recording_hear_typed(struct fbt_recording *recording)
{
	const struct fbtrace_request wanted = { .provider = FBTRACE_PROVIDER_TYPED,
						.points = fbt_typed_provider.points };

	recording->typed =
		fbt_request_create(recording, &wanted, &(struct fbt_batch){ .names = "" });
	if (!recording->typed)
		return -ENOMEM;
	fbt_request_bind(recording->typed, NULL, 0);
	fbt_request_link(recording->typed);
	return 0;
}

static void stop_hearing_typed(struct fbt_recording *recording)
{
	if (!recording->typed)
		return;
	fbt_request_unbind(recording->typed, FBTRACE_BOTH_POINTS);
	fbt_fire_sync();
	fbt_request_free(recording->typed);
	recording->typed = NULL;
}

/* Undoes prepare, even after a failure. */
static void unprepare(struct fbt_recording *recording)
{
	stop_hearing_typed(recording);
	fbt_scope_clear(&recording->sink);
	recording->sink.counters = NULL;
	recording->sink.stores = NULL;
}

static int add_stores(struct fbt_recording *recording)
{
	struct fbt_needs needs = fbt_scripts_needs(recording);
	const struct fbt_sink *sink = &recording->sink;
	int cpu, err = 0;

	recording->needs_exact_time = needs.flags & FBTRACE_SCRIPT_EXACT_TIME;
	if (needs.flags & FBTRACE_SCRIPT_AGGREGATES)
		err = fbt_stores_add_tables(sink->stores, needs.table_size);
	if (needs.flags & FBTRACE_SCRIPT_USER_STACKS)
		err = err ?: fbt_stores_add_samples(sink->stores);
	if (needs.flags & FBTRACE_SCRIPT_SCRATCH)
		err = err ?: fbt_stores_add_scratch(sink->stores);
	if (needs.flags & (FBTRACE_SCRIPT_VARIABLES | FBTRACE_SCRIPT_TASK_TIME))
		err = err ?: fbt_stores_add_variables(sink->stores, needs.variables_size);
	if (!err && needs.flags & FBTRACE_SCRIPT_TASK_TIME && !sink->stores->times_tasks) {
		for_each_possible_cpu(cpu)
			per_cpu_ptr(sink->cpus, cpu)->switched_in = ktime_get_mono_fast_ns();
		smp_store_release(&sink->stores->times_tasks, true);
	}
	if (sink->max_depth || needs_threads(recording))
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

	sink->has_user_roots = start->flags & FBTRACE_START_USER_ROOTS;
	sink->has_roots = sink->has_user_roots || has_root(recording);
	sink->max_depth = start->depth;
	sink->counters = outfit->counters;
	sink->stores = &outfit->stores;
	sink->stores->slower_than = start->slower_than;
	sink->short_ticks = fbt_clock_surely_within(start->slower_than);
	sink->flight = start->flags & FBTRACE_START_FLIGHT;
	sink->holds = sink->quiet_until = sink->end = 0;
	sink->has_news = false;
	sink->exit_status = -1;
	atomic_set(&sink->passed_over, 0);
	for_each_possible_cpu(cpu) {
		struct fbt_cpu *state = per_cpu_ptr(sink->cpus, cpu);

		state->gated = NULL;
		memset(&state->runs, 0, sizeof(state->runs));
		memset(state->tables, 0, sizeof(state->tables));
		memset(state->stocks, 0, sizeof(state->stocks));
		memset(state->faults, 0, sizeof(state->faults));
	}
	sink->watches_all = start->flags & FBTRACE_START_ALL_SWITCHES;
	if (!sink->watches_all && !records_calls(recording))
		start->flags &= ~FBTRACE_START_SWITCHES;
	recording->greets = start->flags & FBTRACE_START_GREET;
	recording->is_late = recording->tsc_failed = false;

	fbt_scripts_sweep(recording);
	err = fbt_scope_set(sink, start, pids);
	if (start->flags & FBTRACE_START_TYPED)
		err = err ?: fbt_recording_hear_typed(recording);
	err = err ?: add_stores(recording);
	fbt_clock_start(recording);
	err = err ?: fbt_clock_note(recording);
	err = err ?: fbt_scripts_describe(recording);
	err = err ?: fbt_modules_describe(recording, start->last_load);
	return err ?: fbt_requests_describe(recording, &recording->notes);
}

static void tell_providers(const struct fbt_recording *recording, enum fbt_stage stage)
{
	const struct fbt_request *request;

	fbt_for_each_request(request, recording) {
		if (request->linked && fbt_provider_of(request)->follow)
			fbt_provider_of(request)->follow(request->probes[FBTRACE_ONLY_POINT],
							 stage);
	}
}

/* The fast paths ask nothing but the last verdict, so those have to go too. */
static void drop_verdicts(struct fbt_sink *sink)
{
	int cpu;

	fbt_fire_sync();
	for_each_possible_cpu(cpu)
		fbt_drop_verdict(per_cpu_ptr(sink->cpus, cpu));
	fbt_fire_sync();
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
	err = fbt_tasks_follow(sink);
	if (err) {
		fbt_rings_free(rings);
		goto fail;
	}

	start->by_tsc = sink->clock.by_tsc;
	start->time_offset = sink->clock.namespace_offset;
	start->nr_cpus = nr_cpu_ids;
	recording->stray_calls_before = fbt_stray_calls();
	fbt_counts_reset(recording);
	recording->running = true;
	WRITE_ONCE(sink->is_in_use, true);
	drop_verdicts(sink);
	tell_providers(recording, FBT_STAGE_BEGINS);
	smp_store_release(&sink->live, true);
	tell_providers(recording, FBT_STAGE_RUNS);
	fbt_gate_update(sink);
	smp_store_release(&outfit->rings, rings);
	return 0;

fail:
	fbt_buffer_free(&recording->notes);
	unprepare(recording);
	fbt_stores_free(&outfit->stores);
	return err;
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

	cmpxchg(&sink->end, 0, fbt_clock_sample(&sink->clock).ticks);
	WRITE_ONCE(sink->live, false);
	drop_verdicts(sink);
	WRITE_ONCE(sink->is_in_use, false);
	tell_providers(recording, FBT_STAGE_ENDS);
	fbt_gate_update(sink);
	fbt_tasks_unfollow(sink);
	for_each_possible_cpu(cpu) {
		struct fbt_cpu *state = per_cpu_ptr(sink->cpus, cpu);

		irq_work_sync(&state->wake);
		for (lane = 0; lane < FBTRACE_LANES; lane++)
			fbt_stream_close(&state->streams[lane]);
	}

	fbt_recording_sum_up(recording, status);
	unprepare(recording);
	recording->running = false;
	fbt_modules_welcome(recording, U64_MAX);
}

void fbt_recording_destroy(struct fbt_recording *recording)
{
	stop_hearing_typed(recording);
	fbt_requests_clear(recording);
	fbt_scripts_clear(recording);
	fbt_clock_free(&recording->sink.clock);
	fbt_recording_free(recording);
}
