// SPDX-License-Identifier: GPL-2.0
/* From ticks to nanoseconds. */
#include "trace/clock.h"
#include "lib/harness.h"

static struct clock clock;

static void sample(u64 ticks, u64 ns)
{
	clock_add(&clock, (struct fbtrace_time){ ticks, ns });
}

TEST(without_samples_ticks_are_nanoseconds)
{
	CHECK_EQUAL(clock_to_ns(&clock, 0), 0);
	CHECK_EQUAL(clock_to_ns(&clock, 1ULL << 60), 1ULL << 60);
}

TEST(follows_each_line_in_any_order)
{
	sample(1000, 10000);
	sample(2000, 10500);
	sample(3000, 12500);
	CHECK_EQUAL(clock_to_ns(&clock, 2500), 11500);
	CHECK_EQUAL(clock_to_ns(&clock, 1500), 10250);
	CHECK_EQUAL(clock_to_ns(&clock, 2000), 10500);
	CHECK_EQUAL(clock_to_ns(&clock, 3000), 12500);
	CHECK_EQUAL(clock_to_ns(&clock, 1000), 10000);
}

TEST(end_lines_go_on_but_not_below_zero)
{
	sample(1000, 100);
	sample(2000, 600);
	sample(3000, 2600);
	CHECK_EQUAL(clock_to_ns(&clock, 4000), 4600);
	CHECK_EQUAL(clock_to_ns(&clock, 900), 50);
	CHECK_EQUAL(clock_to_ns(&clock, 10), 0);
}

TEST(backward_samples_are_ignored)
{
	sample(1000, 1000);
	sample(1000, 2000);
	sample(2000, 1000);
	sample(500, 500);
	sample(3000, 2000);
	CHECK_EQUAL(clock_to_ns(&clock, 2000), 1500);
}

TEST(a_year_of_uptime_stays_exact_and_monotonic)
{
	const u64 year = 365 * 86400 * NSEC_PER_SEC;
	u64 previous = 0;

	for (u64 second = 0; second <= 100; second++)
		sample(3 * (year + second * NSEC_PER_SEC), year + second * NSEC_PER_SEC);
	for (u64 ns = year; ns < year + 100 * NSEC_PER_SEC; ns += random_below(NSEC_PER_MSEC)) {
		u64 converted = clock_to_ns(&clock, 3 * ns);

		CHECK(ns - converted <= 1 && converted >= previous);
		previous = converted;
	}
}
