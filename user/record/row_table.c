// SPDX-License-Identifier: GPL-2.0
#include "record/row_table.h"
#include "base/text.h"

#define MAX_CHUNKS ((1U << 30) / FBT_CHUNK_SIZE)
#define RUN_SIZE (1U << 20)

/* Here there is no probe context, and so no need to ask anyone. */
void fbt_pool_ask_for_more(struct fbt_pool *pool)
{
	pool->chunks[pool->ready++] = xzalloc(FBT_CHUNK_SIZE);
}

bool row_table_update(struct row_table *table, const u64 *key, unsigned int words,
		      enum fbtrace_aggregation function, __int128 value)
{
	if (!table->pool.chunks) {
		table->pool = (struct fbt_pool){ .least_spare = 1,
						 .capacity = MAX_CHUNKS,
						 .chunks = xzalloc(MAX_CHUNKS * sizeof(void *)) };
		table->shared = (struct fbt_tables){ &table->pool, .max_size = ~0ULL };
		fbt_pool_ask_for_more(&table->pool);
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
	while (table->pool.ready)
		free(table->pool.chunks[--table->pool.ready]);
	free(table->pool.chunks);
}
