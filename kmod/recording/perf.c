// SPDX-License-Identifier: GPL-2.0
#include <linux/perf_event.h>
#include <linux/slab.h>

#include "recording/perf.h"

/* The others can need locks or a bus to be read. */
static bool is_local(const struct fbtrace_counter *counter)
{
	return !counter->reserved &&
	       (counter->type == PERF_TYPE_HARDWARE || counter->type == PERF_TYPE_SOFTWARE ||
		counter->type == PERF_TYPE_HW_CACHE || counter->type == PERF_TYPE_RAW);
}

static int create_on_each_cpu(struct fbt_counters *counters, unsigned int index,
			      const struct fbtrace_counter *counter)
{
	/* Pinned, since a counter that took turns with others would count only part of a call. */
	struct perf_event_attr attr = {
		.type = counter->type,
		.size = sizeof(attr),
		.config = counter->config,
		.pinned = true,
	};
	int cpu;

	for_each_online_cpu(cpu)
	{
		struct perf_event *event =
			perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);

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
		const struct fbtrace_counter *counter = &request->counters[counters->count];

		request->failed = counters->count;
		err = is_local(counter) ? create_on_each_cpu(counters, counters->count, counter) :
					  -EINVAL;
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
