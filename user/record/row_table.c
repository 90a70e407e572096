// SPDX-License-Identifier: GPL-2.0
#include "record/row_table.h"
#include "base/text.h"
#include "record/pool.h"

#define MAX_SIZE (1U << 30)
#define RUN_SIZE (1U << 20)

bool row_table_update(struct row_table *table, u64 *key, unsigned int words,
		      enum fbtrace_aggregation function, __int128 value)
{
	if (!table->pool.chunks) {
		pool_begin(&table->pool, MAX_SIZE);
		table->shared =
			(struct fbt_tables){ &table->pool, table->max_size ?: ~0ULL, .seed = 1 };
	}
	return fbt_table_update(&table->shared, &table->rows, key, words, function, value);
}

void row_table_read(const struct row_table *table,
		    void (*take)(void *data, const u8 *rows, size_t size), void *data)
{
	const struct fbtrace_row *row = NULL;
	struct text run = {};

	for (u32 i = 0; i < table->pool.taken; i++) {
		while ((row = fbt_row_next(table->pool.chunks[i], row))) {
			text_add_bytes(&run, row, row->size);
			fbt_row_read(row, (void *)(run.data + run.length - row->size));
		}
		if (run.length >= RUN_SIZE || i + 1 == table->pool.taken) {
			take(data, (const u8 *)run.data, run.length);
			run.length = 0;
		}
	}
	text_free(&run);
}

void row_table_free(struct row_table *table)
{
	pool_free(&table->pool);
	*table = (struct row_table){ table->max_size };
}
