// SPDX-License-Identifier: GPL-2.0
#include "view/histogram.h"
#include "base/json.h"
#include "base/units.h"

#define VALUE_WIDTH 20
#define BAR_WIDTH 40

static __int128 next_bucket(__int128 value)
{
	return value < 0 ? value / 2 : value ? value * 2 : 1;
}

void text_add_histogram(struct text *text, const struct bucket *buckets, size_t nr_buckets,
			bool of_times)
{
	static const char bar[BAR_WIDTH + 1] = "########################################";
	const struct bucket *bucket = buckets;
	u64 tallest = 1;

	if (!nr_buckets)
		return;
	for (size_t i = 0; i < nr_buckets; i++)
		tallest = buckets[i].count > tallest ? buckets[i].count : tallest;
	text_addf(text, "%*s  %-*s %12s\n", VALUE_WIDTH, "from", BAR_WIDTH + 1, "", "count");
	for (__int128 value = bucket->value;; value = next_bucket(value)) {
		u64 count = value == bucket->value ? bucket++->count : 0;
		int length = (int)(((unsigned __int128)count * BAR_WIDTH + tallest - 1) / tallest);

		if (of_times)
			text_add_duration(text, (u64)value, VALUE_WIDTH);
		else
			text_addf(text, value < 0 ? "%*lld" : "%*llu", VALUE_WIDTH, (u64)value);
		text_addf(text, " |%-*.*s| %12llu\n", BAR_WIDTH, length, bar, count);
		if (bucket == buckets + nr_buckets)
			break;
	}
}

void json_add_bucket(struct text *text, __int128 value, __int128 count)
{
	json_separate(text);
	text_add(text, "{\"value\":");
	text_add_wide(text, value);
	text_add(text, ",\"count\":");
	text_add_wide(text, count);
	text_add_char(text, '}');
}

void json_buckets(struct text *text, const struct bucket *buckets, size_t nr_buckets)
{
	json_key(text, "buckets");
	text_add_char(text, '[');
	for (size_t i = 0; i < nr_buckets; i++)
		json_add_bucket(text, buckets[i].value, buckets[i].count);
	text_add_char(text, ']');
}
