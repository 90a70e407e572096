/* SPDX-License-Identifier: GPL-2.0 */
/* A table of aggregations' rows in the tool's own memory, made as the module makes its own. */
#ifndef RECORD_ROW_TABLE_H
#define RECORD_ROW_TABLE_H

#include "core/table.h"

/* All zeroes is an empty one. */
struct row_table {
	u64 max_size; /* or 0 */
	struct fbt_pool pool;
	struct fbt_tables shared;
	struct fbt_table rows;
};

/* Returns false if it is full. */
bool row_table_update(struct row_table *table, u64 *key, unsigned int words,
		      enum fbtrace_aggregation function, __int128 value);
/* Hands over the rows, in runs. */
void row_table_read(const struct row_table *table,
		    void (*take)(void *data, const u8 *rows, size_t size), void *data);
/* Leaves it empty. */
void row_table_free(struct row_table *table);

#endif
