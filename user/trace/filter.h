/* SPDX-License-Identifier: GPL-2.0 */
/* The part of a trace that the user asked about. */
#ifndef TRACE_FILTER_H
#define TRACE_FILTER_H

#include "trace/events.h"

enum {
	FILTER_KEEP = 1 << 0,
	FILTER_ROOT = 1 << 1,
	FILTER_HIDE = 1 << 2,
	FILTER_VEIL = 1 << 3, /* nothing within its calls is kept */
};

struct id_range {
	u32 first, last;
};

struct id_set {
	VEC(struct id_range) ranges; /* none means all */
};

/* All zeroes keeps everything. */
struct filter {
	/* These choose whole calls. */
	u8 *marks; /* by the function's index; NULL keeps every one */
	bool has_roots;
	bool chooses_functions; /* and does not merely hide or collapse some */
	bool no_interrupts;
	unsigned int depth;
	u64 slower_than;

	/* These choose events, and so may keep only one end of a call. */
	struct id_set pids, tids, cpus;
	VEC(char *) comms; /* globs; a task needs to match only one of these or of the ids */
	u64 from, until; /* 0 for no limit */
};

bool filter_keeps_task(const struct filter *filter, const struct fbtrace_task *task);
/* Does the span from @start to @end, on this CPU, touch what is kept? */
bool filter_keeps_span(const struct filter *filter, u32 cpu, u64 start, u64 end);
void filter_free(struct filter *filter);

static inline bool filter_chooses_calls(const struct filter *filter)
{
	return filter->chooses_functions || filter->depth || filter->slower_than;
}

#endif
