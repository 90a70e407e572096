/* SPDX-License-Identifier: GPL-2.0 */
/* Counts by powers of two. The buckets are in order, and the empty ones are left out. */
#ifndef VIEW_HISTOGRAM_H
#define VIEW_HISTOGRAM_H

#include "trace/rows.h"

void text_add_histogram(struct text *text, const struct bucket *buckets, size_t nr_buckets,
			bool of_times);
void json_add_bucket(struct text *text, __int128 value, __int128 count);
void json_buckets(struct text *text, const struct bucket *buckets, size_t nr_buckets);

#endif
