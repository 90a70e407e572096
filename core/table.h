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
