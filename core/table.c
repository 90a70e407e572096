// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "core/table.h"

#define CHUNK_ROOM (FBT_CHUNK_SIZE - sizeof(struct fbt_row_chunk))
/* Only keys that were chosen to collide go deeper, and they must not make a probe slow. */
#define MAX_LEVELS 64

static noinline bool add_roots(struct fbt_tables *tables, struct fbt_table *table)
{
	table->chunk = fbt_pool_take(tables->pool);
	if (!table->chunk)
		return false;
	table->seed = tables->seed;
	table->size = 0;
	table->roots = (struct fbt_row **)table->chunk->bytes;
	WRITE_ONCE(table->chunk->start, sizeof(*table->roots) << FBT_ROOT_BITS);
	smp_store_release(&table->chunk->end, table->chunk->start);
	return true;
}

static noinline struct fbt_row *add_row(struct fbt_tables *tables, struct fbt_table *table,
					const u64 *key, unsigned int words,
					enum fbtrace_aggregation function, __int128 value)
{
	u32 size = sizeof(struct fbt_row) + words * sizeof(u64);
	u32 price = FBTRACE_ROW_PRICE + words * sizeof(u64);
	struct fbt_row_chunk *chunk = table->chunk;
	struct fbt_row *row;

	if (table->size + price > READ_ONCE(tables->max_size))
		return NULL;
	if (chunk->end + size > CHUNK_ROOM) {
		chunk = fbt_pool_take(tables->pool);
		if (!chunk)
			return NULL;
		table->chunk = chunk;
	}
	row = (struct fbt_row *)&chunk->bytes[chunk->end];
	row->data.size = size - offsetof(struct fbt_row, data);
	fbtrace_row_add(&row->data, function, 1, value);
	fbt_copy_words(row->data.key, key, words);
	table->size += price;
	smp_store_release(&chunk->end, chunk->end + size);
	return row;
}

/* Returns where the key's row hangs or would hang, or NULL. The table has its roots. */
static struct fbt_row **link_of(const struct fbt_table *table, const u64 *key, size_t words)
{
	u64 hash = fbt_hash(table->seed, key, words);
	struct fbt_row **link = &table->roots[hash >> (64 - FBT_ROOT_BITS)];
	unsigned int level = 0;

	for (; *link && !fbt_row_has_key(&(*link)->data, key, words); level++) {
		if (unlikely(level == MAX_LEVELS))
			return NULL;
		link = &(*link)->children[hash % (1 << FBT_CHILD_BITS)];
		hash >>= FBT_CHILD_BITS;
	}
	return link;
}

static inline struct fbtrace_row *update(struct fbt_tables *tables, struct fbt_table *table,
					 const u64 *key, unsigned int words,
					 enum fbtrace_aggregation function, __int128 value)
{
	struct fbt_row **link;

	if (unlikely(table->seed != tables->seed) && !add_roots(tables, table))
		return NULL;
	link = link_of(table, key, words);
	if (!link)
		return NULL;
	if (*link) {
		fbt_row_update(&(*link)->data, function, (u64)value, (s64)(value >> 64));
		return &(*link)->data;
	}
	*link = add_row(tables, table, key, words, function, value);
	return *link ? &(*link)->data : NULL;
}

static noinline struct fbtrace_row *update_both(struct fbt_tables *tables, struct fbt_table *table,
						u64 *key, unsigned int words, __int128 value)
{
	u64 magnitude = (u64)(value < 0 ? -value : value);
	struct fbtrace_row *row;

	/* The squares first: with no row of values to go with them, a reader leaves them out. */
	key[words - 1] = 1;
	row = fbt_table_update(tables, table, key, words, FBTRACE_AGGREGATE_SUM,
			       (__int128)((unsigned __int128)magnitude * magnitude));
	key[words - 1] = 0;
	return row ? fbt_table_update(tables, table, key, words, FBTRACE_AGGREGATE_SUM, value) :
		     NULL;
}

struct fbtrace_row *fbt_table_update(struct fbt_tables *tables, struct fbt_table *table, u64 *key,
				     unsigned int words, enum fbtrace_aggregation function,
				     __int128 value)
{
	if (unlikely(function == FBTRACE_AGGREGATE_STDDEV) && words)
		return update_both(tables, table, key, words, value);
	return update(tables, table, key, words, function, value);
}

const struct fbtrace_row *fbt_row_next(const struct fbt_row_chunk *chunk,
				       const struct fbtrace_row *row)
{
	const u8 *end = chunk->bytes + smp_load_acquire(&chunk->end);
	const u8 *next = row ? (const u8 *)row + row->size : chunk->bytes + READ_ONCE(chunk->start);

	return next < end ? &((const struct fbt_row *)next)->data : NULL;
}

void fbt_row_read(const struct fbtrace_row *row, struct fbtrace_row *copy)
{
	u32 sequence;

	do {
		sequence = smp_load_acquire(&row->reserved);
		*copy = (struct fbtrace_row){ .size = row->size,
					      .count = READ_ONCE(row->count),
					      .low = READ_ONCE(row->low),
					      .high = READ_ONCE(row->high) };
		smp_rmb();
	} while (sequence % 2 || sequence != READ_ONCE(row->reserved));
	fbt_copy_words(copy->key, row->key, (row->size - sizeof(*row)) / sizeof(u64));
}
