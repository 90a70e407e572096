/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The rows of the aggregations, in a table for each writer.
 *
 * A table is a trie over the hashes of its keys, so it grows a row at a time and
 * nothing in it ever moves. Readers ignore the trie, and go through the chunks.
 */
#ifndef FBT_CORE_TABLE_H
#define FBT_CORE_TABLE_H

#include <fbtrace/row.h>

#include "core/pool.h"

#define FBT_ROOT_BITS 10
#define FBT_CHILD_BITS 2

struct fbt_row {
	struct fbt_row *children[1 << FBT_CHILD_BITS];
	struct fbtrace_row data; /* its reserved field is odd while the value changes */
};

struct fbt_row_chunk {
	u32 start, end; /* of its rows; the first of a table has the roots before them */
	u8 bytes[];
};

/* All zeroes is an empty one, and so is one that belongs to earlier tables. */
struct fbt_table {
	u64 seed; /* of those that it belongs to */
	struct fbt_row **roots;
	struct fbt_row_chunk *chunk;
	u64 size; /* its rows' prices */
};

/* What the tables of a recording share. */
struct fbt_tables {
	struct fbt_pool *pool;
	u64 max_size; /* of each */
	u64 seed; /* not 0 */
};

static __always_inline bool fbt_row_has_key(const struct fbtrace_row *row, const u64 *key,
					    size_t words)
{
	if (row->size != sizeof(*row) + words * sizeof(u64))
		return false;
	while (words && row->key[words - 1] == key[words - 1])
		words--;
	return !words;
}

/* This and the next are the usual case of fbt_table_update. Returns NULL if it finds no row. */
static __always_inline struct fbtrace_row *fbt_table_find(const struct fbt_tables *tables,
							  const struct fbt_table *table,
							  const u64 *key, size_t words)
{
	struct fbt_row *row;
	u64 hash;

	if (unlikely(table->seed != tables->seed || !words))
		return NULL;
	hash = fbt_hash(table->seed, key, words);
	row = table->roots[hash >> (64 - FBT_ROOT_BITS)];
	/* Past the end of the hash, only keys that were chosen to collide are left. */
	for (; row && hash; hash >>= FBT_CHILD_BITS) {
		if (likely(fbt_row_has_key(&row->data, key, words)))
			return &row->data;
		row = row->children[hash % (1 << FBT_CHILD_BITS)];
	}
	return NULL;
}

/* This is fbtrace_row_add, for a row that others read. Not for STDDEV. */
static __always_inline void fbt_row_update(struct fbtrace_row *row,
					   enum fbtrace_aggregation function, u64 low, s64 high)
{
	u32 sequence = row->reserved;

	if (function == FBTRACE_AGGREGATE_MIN || function == FBTRACE_AGGREGATE_MAX) {
		bool is_less = high < row->high || (high == row->high && low < row->low);

		if (is_less != (function == FBTRACE_AGGREGATE_MIN))
			function = FBTRACE_AGGREGATE_COUNT;
	} else if (function != FBTRACE_AGGREGATE_COUNT) {
		high = (u64)high + row->high + __builtin_add_overflow(low, row->low, &low);
	}
	if (function == FBTRACE_AGGREGATE_COUNT) {
		WRITE_ONCE(row->count, row->count + 1);
		return;
	}
	WRITE_ONCE(row->reserved, sequence + 1);
	smp_wmb();
	WRITE_ONCE(row->count, row->count + 1);
	WRITE_ONCE(row->low, low);
	WRITE_ONCE(row->high, high);
	smp_store_release(&row->reserved, sequence + 2);
}

/* Returns the row, or NULL if there is no room for it. For STDDEV, it changes the key meanwhile. */
struct fbtrace_row *fbt_table_update(struct fbt_tables *tables, struct fbt_table *table, u64 *key,
				     unsigned int words, enum fbtrace_aggregation function,
				     __int128 value);

/* These two are for any CPU, at any time. The first starts from a @row of NULL, and ends with one. */
const struct fbtrace_row *fbt_row_next(const struct fbt_row_chunk *chunk,
				       const struct fbtrace_row *row);
/* @copy has room for row->size bytes. */
void fbt_row_read(const struct fbtrace_row *row, struct fbtrace_row *copy);

#endif
