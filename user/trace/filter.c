// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>

#include "trace/filter.h"

static bool has_id(const struct id_set *set, u32 id)
{
	vec_for_each(range, &set->ranges) {
		if (id >= range->first && id <= range->last)
			return true;
	}
	return false;
}

bool filter_keeps_task(const struct filter *filter, const struct fbtrace_task *task)
{
	char comm[sizeof(task->comm) + 1] = "";

	memcpy(comm, task->comm, sizeof(task->comm));
	vec_for_each(glob, &filter->comms) {
		if (!strcmp(*glob, comm) || !fnmatch(*glob, comm, 0))
			return true;
	}
	return has_id(&filter->pids, task->pid) || has_id(&filter->tids, task->tid) ||
	       !(filter->comms.count || filter->pids.ranges.count || filter->tids.ranges.count);
}

bool filter_keeps_span(const struct filter *filter, u32 cpu, u64 start, u64 end)
{
	return end >= filter->from && (!filter->until || start <= filter->until) &&
	       (!filter->cpus.ranges.count || has_id(&filter->cpus, cpu));
}

void filter_free(struct filter *filter)
{
	vec_free_all(&filter->comms);
	free(filter->pids.ranges.items);
	free(filter->tids.ranges.items);
	free(filter->cpus.ranges.items);
	free(filter->marks);
}
