/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A recording's time is in ticks, which never go back. They follow the TSC where
 * they can, and otherwise CLOCK_MONOTONIC. The recorder is told of each change.
 */
#ifndef FBT_FIRE_CLOCK_H
#define FBT_FIRE_CLOCK_H

#include <linux/timekeeping.h>
#include <asm/msr.h>

#include "core/base.h"

#define FBT_SLOPE_SHIFT 32

/* From a change of source to the next. */
struct fbt_span {
	u64 start;
	u64 slope; /* the nanoseconds in a tick */
	struct fbt_span *earlier; /* NULL in the first, which starts at 0 */
};

/* It changes only while the machine is stopped, which does not keep NMIs from reading it. */
struct fbt_clock {
	bool by_tsc;
	u64 offsets[2]; /* of the ticks from their source, by @by_tsc */
	u64 namespace_offset; /* of the recorder's CLOCK_MONOTONIC from the kernel's */
	struct fbt_span span;
};

static inline u64 fbt_clock_read(const struct fbt_clock *clock)
{
	bool by_tsc = smp_load_acquire(&clock->by_tsc);

	return (by_tsc ? rdtsc() : ktime_get_mono_fast_ns()) + clock->offsets[by_tsc];
}

static __always_inline u64 fbt_span_ns(const struct fbt_span *span, u64 ticks)
{
	u64 high, low = fbt_multiply(ticks, span->slope, &high);

	return high << (64 - FBT_SLOPE_SHIFT) | low >> FBT_SLOPE_SHIFT;
}

/* In nanoseconds, and 0 if @to is the earlier. */
static inline u64 fbt_clock_between(const struct fbt_clock *clock, u64 from, u64 to)
{
	const struct fbt_span *span = &clock->span;
	u64 passed = 0;

	for (; unlikely(from < span->start); span = READ_ONCE(span->earlier)) {
		if (to > span->start) {
			passed += fbt_span_ns(span, to - span->start);
			to = span->start;
		}
	}
	return to > from ? passed + fbt_span_ns(span, to - from) : passed;
}

/* What a trace will say of @ticks. Of the TSC's, that is known only to its reader. */
static inline u64 fbt_clock_timestamp(const struct fbt_clock *clock, u64 ticks)
{
	return (clock->by_tsc ? ktime_get_mono_fast_ns() : ticks - clock->offsets[false]) +
	       clock->namespace_offset;
}

#endif
