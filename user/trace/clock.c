// SPDX-License-Identifier: GPL-2.0
#include "trace/clock.h"

/* A sample that would make time stand still or run backwards is left out. */
void clock_add(struct clock *clock, struct fbtrace_time pair)
{
	size_t count = clock->pairs.count;

	if (!count || (pair.ticks > clock->pairs.items[count - 1].ticks &&
		       pair.ns > clock->pairs.items[count - 1].ns))
		*vec_add(&clock->pairs) = pair;
}

static void choose_line(struct clock *clock, u64 ticks)
{
	const struct fbtrace_time *pairs = clock->pairs.items;
	size_t low = 0, high = clock->pairs.count - 1;

	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		*(pairs[middle].ticks <= ticks ? &low : &high) = middle;
	}
	clock->start = pairs[low].ticks;
	clock->span = pairs[high].ticks - pairs[low].ticks;
	clock->base = pairs[low].ns;
	clock->slope =
		(u64)(((unsigned __int128)(pairs[high].ns - pairs[low].ns) << 32) / clock->span);
}

/* The first and the last line go on for ever. */
u64 clock_seek(struct clock *clock, u64 ticks)
{
	u64 distance, ns;

	if (clock->pairs.count < 2)
		return ticks;
	choose_line(clock, ticks);
	distance = ticks >= clock->start ? ticks - clock->start : clock->start - ticks;
	ns = (u64)((unsigned __int128)distance * clock->slope >> 32);
	if (ticks >= clock->start)
		return clock->base + ns;
	return ns < clock->base ? clock->base - ns : 0;
}
