/* SPDX-License-Identifier: GPL-2.0 */
/* A trace's aggregations, with the CPUs' rows added together. */
#ifndef TRACE_ROWS_H
#define TRACE_ROWS_H

#include "trace/file.h"

struct bucket {
	__int128 value; /* a power of two with a sign, or 0 */
	u64 count;
};

struct row {
	u32 number;
	const struct output *output;
	struct fields key; /* borrowed from the trace's snapshot */
	u64 count;
	__int128 total; /* the sum, the least or the greatest */
	VEC(struct bucket) buckets; /* in order */
	char values[]; /* of the key, without their C types */
};

/* By aggregation, and then by rising value. */
struct rows {
	VEC(struct row *) list;
};

struct rows rows_gather(struct trace *trace);
void rows_free(struct rows *rows);

/* What the aggregation's function yields. A histogram counts as its sum. */
__int128 row_value(const struct row *row);

static inline struct fields raw_row_key(const struct fbtrace_row *row)
{
	return (struct fields){ row->key, row->key + (row->size - sizeof(*row)) / sizeof(u64) };
}

#endif
