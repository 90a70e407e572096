/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The buckets of histograms. Each is known by its value that is nearest to 0. */
#ifndef FBT_CORE_BUCKETS_H
#define FBT_CORE_BUCKETS_H

#include <fbtrace/row.h>

#include "core/base.h"

static inline u64 fbt_power_below(u64 magnitude)
{
	return magnitude ? 1ULL << (63 - __builtin_clzll(magnitude)) : 0;
}

/* The power of two at or below the value's magnitude, with its sign. */
static inline u64 fbt_power_bucket(__int128 value)
{
	u64 power = fbt_power_below((u64)(value < 0 ? -value : value));

	return value < 0 ? -power : power;
}

/* Here a bucket is known by its lowest value, and @highest starts the last. */
static inline s64 fbt_linear_bucket(__int128 value, s32 lowest, s32 highest, u32 step)
{
	if (value < lowest)
		return (s64)lowest - 1;
	if (value >= highest || !step)
		return highest;
	return (s64)value - (u32)((s64)value - lowest) % step;
}

/* From factor^lowest on, each factor has @steps, less those that the factor before has covered. */
static inline s64 fbt_log_bucket(__int128 value, u16 factor, u8 lowest, u8 highest, u16 steps)
{
	u64 magnitude = (u64)(value < 0 ? -value : value), start = 1, bucket = 0, end, width;
	unsigned int power;

	for (power = 0; power <= highest + 1U && start <= magnitude && steps;
	     power++, start = end) {
		bucket = power < lowest ? 0 : start;
		if (power > highest || __builtin_mul_overflow(start, (u64)factor, &end))
			break;
		width = end / steps ?: 1;
		if (bucket && magnitude < end && magnitude - magnitude % width > start)
			bucket = magnitude - magnitude % width;
	}
	return value < 0 ? -bucket : bucket;
}

#endif
