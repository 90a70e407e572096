// SPDX-License-Identifier: GPL-2.0
/* A histogram of each function's durations, by powers of two. */
#include "base/json.h"
#include "base/terminal.h"
#include "base/units.h"
#include "view/figures.h"
#include "view/histogram.h"

/* Fills in those that are not empty, and returns how many. */
static size_t find_buckets(const struct tally *tally, struct bucket *buckets)
{
	u64 counts[DISTRIBUTION_OCTAVES];
	size_t count = 0;

	distribution_octaves(&tally->durations, counts);
	for (unsigned int bits = 0; bits < DISTRIBUTION_OCTAVES; bits++) {
		if (counts[bits])
			buckets[count++] =
				(struct bucket){ (__int128)1 << bits >> 1, counts[bits] };
	}
	return count;
}

static void add_title(struct text *text, const struct profile *profile, const struct tally *tally)
{
	text_add_colour(text, COLOUR_HEADING);
	text_add_tally_name(text, tally);
	text_add_colour(text, COLOUR_NORMAL);
	text_addf(text, "\n  %llu call%s", tally->calls, plural(tally->calls));
	if (!tally->durations.count)
		text_add(text, ", none timed");
	for (enum measure each = MEASURE_MIN; tally->durations.count && each <= MEASURE_MAX;
	     each++) {
		text_addf(text, ", %s ", measure_name(profile, each));
		text_add_duration(text, tally_value(tally, each), 0);
	}
	text_add_char(text, '\n');
}

void view_hist(const struct profile *profile, bool json)
{
	struct bucket buckets[DISTRIBUTION_OCTAVES];
	struct text text = {};

	vec_for_each(tally, &profile->tallies) {
		size_t count = find_buckets(*tally, buckets);

		if (json) {
			json_begin(&text);
			json_tally_name(&text, *tally);
			json_figures(&text, profile, *tally);
			json_buckets(&text, buckets, count);
			json_end_line(&text);
		} else {
			if (tally != profile->tallies.items)
				text_add_char(&text, '\n');
			add_title(&text, profile, *tally);
			text_add_histogram(&text, buckets, count, true);
		}
		text_flush_if_long(&text, stdout);
	}
	figures_finish(&text, profile, json);
}
