// SPDX-License-Identifier: GPL-2.0
/* Updating a CPU's aggregations. Only an NMI can interrupt, and it drops its update. */
#include <linux/hash.h>
#include <linux/minmax.h>
#include <asm/barrier.h>

#include "fire/script.h"

static bool has_key(const struct fbtrace_row *row, const u64 *key, unsigned int words)
{
	if (row->size != sizeof(*row) + words * sizeof(u64))
		return false;
	while (words--) {
		if (row->key[words] != key[words])
			return false;
	}
	return true;
}

static void accumulate(struct fbtrace_row *row, enum fbtrace_aggregation function, s64 value)
{
	if (function == FBTRACE_AGGREGATE_MIN)
		value = min(value, row->value);
	else if (function == FBTRACE_AGGREGATE_MAX)
		value = max(value, row->value);
	else
		value += row->value;
	WRITE_ONCE(row->value, value);
	WRITE_ONCE(row->count, row->count + 1);
}

static struct fbtrace_row *add_row(struct fbt_table *table, u32 *bucket, const u64 *key,
				   unsigned int words, s64 value)
{
	struct fbtrace_row *row = (struct fbtrace_row *)&table->rows[table->used];
	u32 size = sizeof(*row) + words * sizeof(u64);

	if (size > table->size - table->used)
		return NULL;
	*row = (struct fbtrace_row){
		.size = size, .reserved = *bucket, .count = 1, .value = value
	};
	while (words--)
		row->key[words] = key[words];
	*bucket = table->used + 1;
	smp_store_release(&table->used, table->used + size);
	return row;
}

static struct fbtrace_row *update(struct fbt_table *table, const u64 *key, unsigned int words,
				  enum fbtrace_aggregation function, s64 value)
{
	struct fbtrace_row *row;
	u32 *bucket, link;
	unsigned int i;
	u64 hash = 0;

	for (i = 0; i < words; i++)
		hash = (hash + key[i]) * GOLDEN_RATIO_64 + (hash >> 32);
	bucket = &table->buckets[hash >> table->hash_shift];

	for (link = *bucket; link; link = row->reserved) {
		row = (struct fbtrace_row *)&table->rows[link - 1];
		if (has_key(row, key, words)) {
			accumulate(row, function, value);
			return row;
		}
	}
	return add_row(table, bucket, key, words, value);
}

struct fbtrace_row *fbt_table_update(struct fbt_table *table, const u64 *key, unsigned int words,
				     enum fbtrace_aggregation function, s64 value)
{
	struct fbtrace_row *row;

	if (!table || READ_ONCE(table->busy))
		return NULL;
	WRITE_ONCE(table->busy, true);
	barrier();
	row = update(table, key, words, function, value);
	barrier();
	WRITE_ONCE(table->busy, false);
	return row;
}
