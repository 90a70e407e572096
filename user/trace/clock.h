/* SPDX-License-Identifier: GPL-2.0 */
/* From the clock that the module read to CLOCK_MONOTONIC, along straight lines between samples. */
#ifndef TRACE_CLOCK_H
#define TRACE_CLOCK_H

#include "trace/format.h"

/* With no samples, ticks are nanoseconds already. */
struct clock {
	VEC(struct fbtrace_time) pairs;

	/* The line that was used last. */
	u64 start, span;
	u64 base;
	u64 slope; /* nanoseconds a tick, times 2^32 */
};

void clock_add(struct clock *clock, struct fbtrace_time pair);
u64 clock_seek(struct clock *clock, u64 ticks);

static inline u64 clock_to_ns(struct clock *clock, u64 ticks)
{
	if (ticks - clock->start >= clock->span)
		return clock_seek(clock, ticks);
	return clock->base + (u64)((unsigned __int128)(ticks - clock->start) * clock->slope >> 32);
}

#endif
