/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The rows of aggregations, and how values go into them. */
#ifndef FBTRACE_ROW_H
#define FBTRACE_ROW_H

#include <fbtrace/program.h>

/* Against a limit on a table's size, a row counts as this and its key. */
#define FBTRACE_ROW_PRICE 24

/* One key's row on one CPU. */
struct fbtrace_row {
	__u32 size; /* in bytes, with the key */
	__u32 reserved;
	__u64 count;
	__u64 low; /* with the next, 128 bits: they hold any value, and any sum of values */
	__s64 high;
	__u64 key[]; /* fields */
};

static inline __int128 fbtrace_widen(__u64 value, int is_signed)
{
	return is_signed ? (__int128)(__s64)value : (__int128)value;
}

static inline __int128 fbtrace_row_value(const struct fbtrace_row *row)
{
	return (__int128)((unsigned __int128)row->high << 64 | row->low);
}

/* @value stands for @count updates. */
static inline void fbtrace_row_add(struct fbtrace_row *row, enum fbtrace_aggregation function,
				   __u64 count, __int128 value)
{
	__int128 old = fbtrace_row_value(row);

	if (function != FBTRACE_AGGREGATE_MIN && function != FBTRACE_AGGREGATE_MAX)
		value = (__int128)((unsigned __int128)old + (unsigned __int128)value);
	else if (row->count && (old < value) == (function == FBTRACE_AGGREGATE_MIN))
		value = old;
	row->low = (__u64)value;
	row->high = (__s64)(value >> 64);
	row->count += count;
}

#endif
