// SPDX-License-Identifier: GPL-2.0
#include <sched.h>

#include "core/table.h"
#include "host.h"

#define KEYS 5000
#define LAPS 8
#define HOT_UPDATES 20 /* of key 0, for each of any other */
/* Each update carries into the high word, so a torn row has a sum that fits no count. */
#define VALUE (((__int128)1 << 64) - 3)

static struct fbt_tables tables = { &pool, .max_size = ~0ULL, .seed = 7 };
static u64 counts[KEYS], rows;

static bool update(struct fbt_table *table, u64 number)
{
	u64 key[] = { number, ~number, 0 };

	return fbt_table_update(&tables, table, key, 1 + number % 3, FBTRACE_AGGREGATE_SUM, VALUE);
}

static void update_all(unsigned int writer)
{
	struct fbt_table table = {};

	for (u64 i = 0; i < (u64)LAPS * KEYS * (1 + HOT_UPDATES); i++) {
		while (!update(&table, i % (1 + HOT_UPDATES) ? 0 : i / (1 + HOT_UPDATES) % KEYS))
			sched_yield();
	}
}

static void read_all(void)
{
	u32 taken = smp_load_acquire(&pool.taken);
	const struct fbtrace_row *row = NULL;
	u64 room[8];
	struct fbtrace_row *copy = (void *)room;

	memset(counts, 0, sizeof(counts));
	rows = 0;
	for (u32 i = 0; i < taken; i++) {
		for (; (row = fbt_row_next(pool.chunks[i], row)); rows++) {
			fbt_row_read(row, copy);
			CHECK(copy->key[0] < KEYS && copy->count);
			CHECK_EQUAL(copy->size,
				    sizeof(*row) + (1 + copy->key[0] % 3) * sizeof(u64));
			CHECK(fbtrace_row_value(copy) == VALUE * copy->count);
			counts[copy->key[0]] += copy->count;
		}
	}
}

TEST(rows_are_whole_while_they_change)
{
	run_together(100, update_all, read_all);
	read_all();
	CHECK_EQUAL(rows, (u64)WRITERS * KEYS);
	CHECK_EQUAL(counts[0], (u64)WRITERS * LAPS * (1 + (u64)KEYS * HOT_UPDATES));
	for (u64 key = 1; key < KEYS; key++)
		CHECK_EQUAL(counts[key], (u64)WRITERS * LAPS);
}

static u64 kept[WRITERS];

static void fill(unsigned int writer)
{
	struct fbt_table table = {};

	while (!update(&table, 0))
		sched_yield();
	for (u64 key = 0; key < KEYS; key++)
		kept[writer] += update(&table, key);
	CHECK(update(&table, 0));
}

TEST(a_full_table_drops_only_new_keys)
{
	tables.max_size = 100 * FBTRACE_ROW_PRICE + (34 + 2 * 33 + 3 * 33) * sizeof(u64);
	run_together(WRITERS, fill, NULL);
	read_all();
	CHECK_EQUAL(rows, WRITERS * 100ULL);
	for (int i = 0; i < WRITERS; i++)
		CHECK_EQUAL(kept[i], 100);
}
