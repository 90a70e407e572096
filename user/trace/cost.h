/* SPDX-License-Identifier: GPL-2.0 */
/* What a stretch of a thread's life took. */
#ifndef TRACE_COST_H
#define TRACE_COST_H

#include <fbtrace/field.h>

#include "base/base.h"

struct cost {
	u64 time;
	u64 asleep; /* the part of the time between blocking and being woken */
	u64 waiting; /* the part of it runnable, but off the CPU */
	u64 counters[FBTRACE_MAX_COUNTERS]; /* named by the trace */
};

static inline void cost_add(struct cost *cost, const struct cost *more)
{
	cost->time += more->time;
	cost->asleep += more->asleep;
	cost->waiting += more->waiting;
	for (int i = 0; i < FBTRACE_MAX_COUNTERS; i++)
		cost->counters[i] += more->counters[i];
}

static inline void cost_subtract(struct cost *cost, const struct cost *part)
{
	cost->time -= part->time;
	cost->asleep -= part->asleep;
	cost->waiting -= part->waiting;
	for (int i = 0; i < FBTRACE_MAX_COUNTERS; i++)
		cost->counters[i] -= part->counters[i];
}

static inline u64 cost_running(const struct cost *cost)
{
	return cost->time - cost->asleep - cost->waiting;
}

#endif
