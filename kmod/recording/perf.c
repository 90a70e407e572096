// SPDX-License-Identifier: GPL-2.0
#include <linux/perf_event.h>
#include <linux/slab.h>

#include "compat/compat.h"
#include "recording/perf.h"

/* The others can need locks or a bus to be read. */
static bool is_local(const struct fbtrace_counter *counter)
{
	return !counter->reserved &&
	       (counter->type == PERF_TYPE_HARDWARE || counter->type == PERF_TYPE_SOFTWARE ||
		counter->type == PERF_TYPE_HW_CACHE || counter->type == PERF_TYPE_RAW);
}

/* On a hybrid CPU a hardware event names its PMU, and only that of the core's own kind will do. */
static struct perf_event *create_on(int cpu, const struct fbtrace_counter *counter, const u32 *pmus)
{
	/* Pinned, since a counter that took turns with others would count only part of a call. */
	struct perf_event_attr attr = { .type = counter->type,
					.size = sizeof(attr),
					.pinned = true };
	bool names_pmu = attr.type == PERF_TYPE_HARDWARE || attr.type == PERF_TYPE_HW_CACHE;
	struct perf_event *event;
	int i = 0;

	do {
		attr.config = counter->config | (names_pmu ? (u64)pmus[i] << 32 : 0);
		event = perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);
	} while (PTR_ERR_OR_ZERO(event) == -ENOENT && names_pmu && ++i < FBTRACE_MAX_PMUS &&
		 pmus[i]);
	return event;
}

static int create_on_each_cpu(struct fbt_counters *counters, unsigned int index,
			      const struct fbtrace_counters *request)
{
	const struct fbtrace_counter *counter = &request->counters[index];
	int cpu;

	if (!is_local(counter))
		return -EINVAL;
	/* A probe on the way of that #VC would read the counter again, and so on until a panic. */
	if (counter->type != PERF_TYPE_SOFTWARE && fbt_registers_are_encrypted())
		return -EPERM;
	for_each_online_cpu(cpu) {
		struct perf_event *event = create_on(cpu, counter, request->pmus);

		if (IS_ERR(event))
			return PTR_ERR(event);
		counters->events[cpu][index] = event;
		if (READ_ONCE(event->state) == PERF_EVENT_STATE_ERROR)
			return -EBUSY;
	}
	return 0;
}

struct fbt_counters *fbt_counters_create(struct fbtrace_counters *request)
{
	struct fbt_counters *counters;
	int err = 0;

	if (!request->count || request->count > FBTRACE_MAX_COUNTERS)
		return ERR_PTR(-EINVAL);
	counters = kvzalloc(struct_size(counters, events, nr_cpu_ids), GFP_KERNEL);
	if (!counters)
		return ERR_PTR(-ENOMEM);

	for (; !err && counters->count < request->count; counters->count++) {
		request->failed = counters->count;
		err = create_on_each_cpu(counters, counters->count, request);
	}
	if (!err)
		return counters;
	fbt_counters_free(counters);
	return ERR_PTR(err);
}

void fbt_counters_free(struct fbt_counters *counters)
{
	unsigned int cpu, i;

	if (!counters)
		return;
	for_each_possible_cpu(cpu) {
		for (i = 0; i < counters->count; i++) {
			if (counters->events[cpu][i])
				perf_event_release_kernel(counters->events[cpu][i]);
		}
	}
	kvfree(counters);
}
