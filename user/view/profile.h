/* SPDX-License-Identifier: GPL-2.0 */
/* A trace added up by function: what the summary, the histograms and diff show. */
#ifndef VIEW_PROFILE_H
#define VIEW_PROFILE_H

#include "trace/calls.h"
#include "view/distribution.h"

/* The columns of the summary, which are also what can be sorted by. */
enum measure {
	MEASURE_CALLS,
	MEASURE_TOTAL,
	MEASURE_SELF,
	MEASURE_RUNNING, /* these three add up to the total */
	MEASURE_ASLEEP,
	MEASURE_RUNNABLE,
	MEASURE_MIN,
	MEASURE_MEDIAN,
	MEASURE_P99,
	MEASURE_MAX,
	MEASURE_COUNTER, /* the first of them */
	MEASURE_NAME = MEASURE_COUNTER + FBTRACE_MAX_COUNTERS,
};

/* Why a call is left out of every figure. */
enum omission {
	OMITTED_OPEN,
	OMITTED_MISSED,
	OMITTED_UNMATCHED,
	OMITTED_UNWOUND,
	OMITTED_CUT, /* by the filter */
	OMISSIONS
};

/* A function with its clones, at whatever addresses its module was loaded. */
struct tally {
	struct cost total, self;
	struct distribution durations;
	u64 lone_entries, lone_returns, untimed_returns; /* where the probes make no pairs */
	u64 omitted[OMISSIONS];
	u64 longest_open;
	u64 calls, median, p99;

	char *module, *name, *label;
	char *key;
	u16 nth;
	u8 points;
};

struct instant_count {
	char *name;
	u64 count;
};

/* It outlives its trace. */
struct profile {
	char *name;
	VEC(struct tally *) tallies; /* of the functions that had events */
	struct map by_key; /* of all that were probed and that the filter lets in */
	bool has_switches;
	char *counters[FBTRACE_MAX_COUNTERS];
	u64 lost, gaps;
	u64 runnable_outside; /* of every call, as when user code is preempted */
	VEC(struct instant_count *) instants;
};

struct profile *profile_gather(struct trace *trace);
/* Shows each step to another visitor too, the pauses outside of calls included. */
struct profile *profile_gather_with(struct trace *trace, visit_fn *also, void *data);
/* The largest first, but names in the order of the alphabet. */
void profile_sort(struct profile *profile, enum measure measure);
void profile_free(struct profile *profile);

/* NULL for what the trace did not record. */
const char *measure_name(const struct profile *profile, enum measure measure);
/* Fails, with a list of the keys, if @trace has no such measure. */
int measure_parse(const struct trace *trace, const char *name, enum measure *measure);

static inline bool measure_is_time(enum measure measure)
{
	return measure > MEASURE_CALLS && measure < MEASURE_COUNTER;
}

u64 tally_value(const struct tally *tally, enum measure measure);
bool tally_has_events(const struct tally *tally);
int tally_compare_names(const struct tally *a, const struct tally *b);

#endif
