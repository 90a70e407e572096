/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The rows of the aggregations, in a table for each lane of each CPU.
 *
 * A table is a trie over the hashes of its keys, so it grows a row at a time and
 * nothing in it ever moves. Readers ignore the trie, and go through the chunks.
 */
#ifndef FBT_FIRE_TABLE_H
#define FBT_FIRE_TABLE_H

#include <fbtrace/row.h>

#include "fire/pool.h"

#define FBT_ROOT_BITS 10
#define FBT_CHILD_BITS 2

struct fbt_row {
	struct fbt_row *children[1 << FBT_CHILD_BITS];
	struct fbtrace_row data; /* its reserved field is odd while the value changes */
};

struct fbt_row_chunk {
	u32 start, end; /* of its rows; the first of a table has the roots before them */
	u8 bytes[] __aligned(8);
};

struct fbt_table {
	struct fbt_row **roots;
	struct fbt_row_chunk *chunk;
	u64 size; /* its rows' prices */
};

struct fbt_tables {
	struct fbt_pool *pool;
	u64 max_size; /* of each */
	u64 seed;
	struct fbt_table __percpu *tables; /* one for each lane */
};

/* Returns the row, or NULL if there is no room for it. The caller has the lane's machine. */
struct fbtrace_row *fbt_table_update(struct fbt_tables *tables, enum fbtrace_lane lane,
				     const u64 *key, unsigned int words,
				     enum fbtrace_aggregation function, __int128 value);

#endif
