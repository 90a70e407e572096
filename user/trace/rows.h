/* SPDX-License-Identifier: GPL-2.0 */
/* A trace's aggregations, with the CPUs' rows added together. */
#ifndef TRACE_ROWS_H
#define TRACE_ROWS_H

#include "trace/file.h"
#include "trace/sorting.h"

struct bucket {
	__int128 value; /* see trace/scale.h */
	u64 count; /* in a weighted histogram, a signed sum */
};

/* What a script's orders have made of one aggregation. A trace has it as it is. */
struct settings {
	s64 divisor; /* 0 for none */
	u64 is_printed;
	struct sorting sorting;
};

struct row {
	u32 number;
	u32 values_size;
	const struct output *output;
	const struct settings *settings;
	struct fields key;
	u64 count;
	__int128 total; /* the sum, the least or the greatest */
	unsigned __int128 squares;
	VEC(struct bucket) buckets; /* in order */
	u64 values[]; /* of the key, without their C types */
};

/* All zeroes is none. Unless it @owns_keys, they are borrowed from what was added. */
struct rows {
	bool owns_keys;
	VEC(struct row *) list;
	struct map by_values;
	struct map settings; /* by aggregation */
};

/* Takes a run of struct fbtrace_row. */
void rows_add(struct rows *rows, struct trace *trace, const u8 *bytes, size_t size);
struct settings *rows_settings(struct rows *rows, u32 number);
/* By aggregation, and then as its settings say. */
void rows_sort(struct rows *rows);
/* Those of the trace's latest snapshot, sorted. */
struct rows rows_gather(struct trace *trace);
/* Frees the rows of the list for which @drops holds, in their order. */
void rows_drop(struct rows *rows, bool (*drops)(void *data, const struct row *row), void *data);
void rows_free(struct rows *rows);

/* What the aggregation's function yields. A histogram counts as its sum. */
__int128 row_value(const struct row *row);
/* The same, before normalize(). */
__int128 row_raw_value(const struct row *row);
__int128 bucket_count(const struct row *row, const struct bucket *bucket);
/* Starts at the key of index @first. */
int rows_compare_keys(const struct row *a, const struct row *b, unsigned int first);

/* These add what rows_add would take. */
void row_encode(const struct row *row, struct text *out);
void settings_encode(u32 number, const struct settings *settings, struct text *out);

static inline struct fields raw_row_key(const struct fbtrace_row *row)
{
	return (struct fields){ row->key, row->key + (row->size - sizeof(*row)) / sizeof(u64) };
}

#endif
