// SPDX-License-Identifier: GPL-2.0
#include "view/branch_choice.h"
#include "trace/filter.h"

static branch_probe_list *list_for(struct branch_choice *choice, const struct branch_probe *probe)
{
	bool counted = false;

	if (choice->kept.count == 1)
		return &choice->shown;
	vec_for_each(branch, &probe->branches) {
		if (!branch->engine)
			continue;
		if (!probe->has_counts || branch->count.taken || branch->count.not_taken)
			return &choice->shown;
		counted = true;
	}
	return counted ? &choice->idle : &choice->blind;
}

static bool chooses_events(const struct filter *filter)
{
	return filter->has_roots || filter->depth || filter->slower_than ||
	       filter->pids.ranges.count || filter->tids.ranges.count ||
	       filter->cpus.ranges.count || filter->comms.count || filter->from || filter->until;
}

struct branch_choice branch_choice_make(const struct trace *trace)
{
	const struct filter *filter = trace->filter;
	struct branch_choice choice = {};
	size_t unsaved = 0;

	vec_for_each(probe, &trace->catalog.branch_probes) {
		if (!filter || !filter->marks ||
		    filter->marks[(*probe)->function->index] & FILTER_KEEP)
			*vec_add(&choice.kept) = *probe;
	}
	vec_for_each(probe, &choice.kept) {
		branch_probe_list *list = list_for(&choice, *probe);

		*vec_add(list) = *probe;
		unsaved += !(*probe)->has_counts;
	}
	if (unsaved)
		warning("%s has no saved counts for %zu function%s; the recorder saves them as it ends",
			trace->name, unsaved, plural(unsaved));
	if (choice.kept.count && filter && chooses_events(filter))
		warning("the branch counts are sums over the whole recording, so only -f and -x apply to them; give record a COMMAND, --pid or --graph");
	return choice;
}

void branch_choice_free(struct branch_choice *choice)
{
	free(choice->kept.items);
	free(choice->shown.items);
	free(choice->idle.items);
	free(choice->blind.items);
}
