/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A recording's time is in ticks, which never go back. They follow the TSC where
 * they can, and otherwise CLOCK_MONOTONIC. The recorder is told of each change.
 */
#ifndef FBT_FIRE_CLOCK_H
#define FBT_FIRE_CLOCK_H

#include <linux/math64.h>
#include <linux/timekeeping.h>
#include <asm/msr.h>

#define FBT_SLOPE_SHIFT 32

/* It changes only while the machine is stopped, which does not keep NMIs from reading it. */
struct fbt_clock {
	bool by_tsc;
	u64 offsets[2]; /* of the ticks from their source, by @by_tsc */
	u64 namespace_offset; /* of the recorder's CLOCK_MONOTONIC from the kernel's */

	/* The last change, the nanoseconds that had passed by then, and those in a tick since. */
	u64 changed;
	u64 passed;
	u64 slope;
};

static inline u64 fbt_clock_read(const struct fbt_clock *clock)
{
	bool by_tsc = smp_load_acquire(&clock->by_tsc);

	return (by_tsc ? rdtsc() : ktime_get_mono_fast_ns()) + clock->offsets[by_tsc];
}

/* In nanoseconds from no particular start, for durations. */
static inline u64 fbt_clock_passed(const struct fbt_clock *clock, u64 ticks)
{
	return clock->passed + mul_u64_u64_shr(max_t(s64, ticks - clock->changed, 0), clock->slope,
					       FBT_SLOPE_SHIFT);
}

/* What a trace will say of @ticks. Of the TSC's, that is known only to its reader. */
static inline u64 fbt_clock_timestamp(const struct fbt_clock *clock, u64 ticks)
{
	return (clock->by_tsc ? ktime_get_mono_fast_ns() : ticks - clock->offsets[false]) +
	       clock->namespace_offset;
}

#endif
