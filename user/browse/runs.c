// SPDX-License-Identifier: GPL-2.0
#include "browse/runs.h"

#define LEAST_CALLS 10ULL
#define LEAST_TURNS 4ULL
#define MAX_RUNS (1U << 20)

static bool is_long(const struct runs *runs, const struct run *run)
{
	return run->calls >= LEAST_CALLS << runs->thinnings &&
	       run->calls >= LEAST_TURNS * run->period;
}

/* Bounds the memory, at the cost of the runs that hide least. */
static void thin_out(struct runs *runs)
{
	size_t kept = 0;

	runs->thinnings++;
	vec_for_each(run, &runs->list) {
		if (is_long(runs, run))
			runs->list.items[kept++] = *run;
	}
	runs->list.count = kept;
}

void runs_break(struct runs *runs, struct run_finder *finder)
{
	if (finder->run.period && is_long(runs, &finder->run)) {
		*vec_add(&runs->list) = finder->run;
		while (runs->list.count == MAX_RUNS)
			thin_out(runs);
	}
	finder->run.calls = finder->run.period = 0;
}

static const struct sibling *earlier(const struct run_finder *finder, unsigned int distance)
{
	return &finder->recent[(finder->run.calls - distance) % RUN_EVIDENCE];
}

/* Returns the period with which a call of @function makes the latest calls repeat, or 0. */
static unsigned int find_period(struct run_finder *finder, const struct function *function)
{
	for (unsigned int period = 1; period <= RUN_MAX_PERIOD; period++) {
		u8 *streak = &finder->streaks[period - 1];

		if (finder->run.calls < period || earlier(finder, period)->function != function)
			*streak = 0;
		else if (++*streak + period == RUN_EVIDENCE)
			return period;
	}
	return 0;
}

static void start_run(struct run_finder *finder, unsigned int period)
{
	struct sibling ordered[RUN_EVIDENCE];
	struct run *run = &finder->run;

	run->time = run->interrupts = 0;
	for (unsigned int i = 0; i < RUN_EVIDENCE; i++) {
		ordered[i] = *earlier(finder, RUN_EVIDENCE - i);
		run->time += ordered[i].time;
		run->interrupts += i ? ordered[i].interrupts : 0;
	}
	memcpy(finder->recent, ordered, sizeof(ordered));
	run->first = ordered[0].first;
	run->calls = RUN_EVIDENCE;
	run->period = period;
}

void runs_add_call(struct runs *runs, struct run_finder *finder, const struct function *function,
		   const struct run *call)
{
	struct run *run = &finder->run;
	unsigned int period;

	if (call->error != run->error || call->timed != run->timed ||
	    (run->period && earlier(finder, run->period)->function != function))
		runs_break(runs, finder);
	period = run->period ? 0 : find_period(finder, function);
	finder->recent[run->calls++ % RUN_EVIDENCE] =
		(struct sibling){ function, call->first, call->time, finder->interrupts };
	run->last = call->last;
	run->time += call->time;
	run->interrupts += finder->interrupts;
	run->depth = call->depth;
	run->error = call->error;
	run->timed = call->timed;
	finder->interrupts = 0;
	if (period)
		start_run(finder, period);
}

/* Runs of one depth never overlap, so this both sorts and searches. */
static int compare_runs(const void *a, const void *b)
{
	const struct run *x = a, *y = b;

	return x->depth - y->depth ?: (x->first > y->last) - (x->last < y->first);
}

void runs_finish(struct runs *runs)
{
	vec_sort(&runs->list, compare_runs);
}

const struct run *runs_find(const struct runs *runs, u64 position, unsigned int depth)
{
	struct run key = { .first = position, .last = position, .depth = depth };

	if (!runs->list.count)
		return NULL;
	return bsearch(&key, runs->list.items, runs->list.count, sizeof(key), compare_runs);
}
