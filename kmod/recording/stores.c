// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/random.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "base/grace.h"
#include "fire/clauses.h"
#include "recording/pool.h"
#include "recording/stores.h"
#include "recording/variables.h"

/* Each of these lasts for several milliseconds of nothing but new keys, or new calls. */
#define SPARE_FOR_ROWS SZ_8M
#define SPARE_FOR_CELLS SZ_2M

/* A row takes up to this many times its price. */
#define ROW_MARKUP 3

#define PART_SIZE SZ_4M

int __init fbt_stores_init(void)
{
	int err = fbt_pools_init();

	if (err)
		return err;
	fbt_machines = alloc_percpu(struct fbt_machines);
	fbt_no_enabling.cpus = fbt_no_enabling.plain_cpus = alloc_percpu(struct fbt_cpu);
	if (fbt_machines && fbt_no_enabling.cpus)
		return 0;
	fbt_stores_exit();
	return -ENOMEM;
}

void fbt_stores_exit(void)
{
	free_percpu(fbt_no_enabling.cpus);
	free_percpu(fbt_machines);
	fbt_pools_exit();
}

static size_t share_of_memory(unsigned int parts, size_t most)
{
	return min(totalram_pages() / parts * PAGE_SIZE, most);
}

static void free_tables(struct fbt_tables *tables)
{
	if (!tables)
		return;
	fbt_pool_destroy(tables->pool);
	kfree(tables);
}

static struct fbt_tables *create_tables(u64 table_size)
{
	struct fbt_tables *tables = kzalloc(sizeof(*tables), GFP_KERNEL);
	size_t total = table_size * num_present_cpus();

	if (!tables)
		return NULL;
	tables->max_size = table_size ?: U64_MAX;
	tables->seed = get_random_u64() | 1;
	tables->pool = fbt_pool_create(total ?: SPARE_FOR_ROWS,
				       max(ROW_MARKUP * total, share_of_memory(8, SZ_4G)));
	if (tables->pool)
		return tables;
	free_tables(tables);
	return NULL;
}

int fbt_stores_add_tables(struct fbt_stores *stores, u64 table_size)
{
	struct fbt_tables *tables = stores->tables;

	/* A standing script may come at any time, and must not be held to another's limit. */
	if (tables)
		WRITE_ONCE(tables->max_size, max(tables->max_size, table_size ?: U64_MAX));
	else
		smp_store_release(&stores->tables, create_tables(table_size));
	return stores->tables ? 0 : -ENOBUFS;
}

int fbt_stores_take_rows(struct fbt_stores *stores, struct fbt_sink *sink)
{
	struct fbt_tables *old = stores->tables, *new;

	if (stores->taken || !old || !READ_ONCE(old->pool->taken))
		return 0;
	new = sink ? create_tables(old->max_size <= FBTRACE_MAX_TABLE ? old->max_size : 0) : NULL;
	if (sink && !new)
		return -ENOBUFS;
	stores->taken = old;
	smp_store_release(&stores->tables, new);
	if (sink)
		fbt_fire_sync();
	return 0;
}

void fbt_stores_drop_taken(struct fbt_stores *stores)
{
	free_tables(stores->taken);
	stores->taken = NULL;
}

static void free_threads(struct fbt_threads *threads)
{
	if (!threads)
		return;
	fbt_pool_destroy(threads->cells.pool);
	kvfree(threads);
}

int fbt_stores_add_threads(struct fbt_stores *stores)
{
	struct fbt_threads *threads;

	if (stores->threads)
		return 0;
	threads = kvzalloc(sizeof(*threads), GFP_KERNEL);
	if (!threads)
		return -ENOBUFS;
	threads->cells.pool = fbt_pool_create(SPARE_FOR_CELLS, share_of_memory(16, SZ_1G));
	if (!threads->cells.pool) {
		free_threads(threads);
		return -ENOBUFS;
	}
	smp_store_release(&stores->threads, threads);
	return 0;
}

static int add_for_each_lane(void **store, size_t size)
{
	if (!*store)
		smp_store_release(store, vzalloc(size * nr_cpu_ids * FBTRACE_LANES));
	return *store ? 0 : -ENOBUFS;
}

int fbt_stores_add_samples(struct fbt_stores *stores)
{
	return add_for_each_lane(&stores->samples, FBTRACE_MAX_SAMPLE);
}

int fbt_stores_add_scratch(struct fbt_stores *stores)
{
	return add_for_each_lane(&stores->scratch, FBTRACE_SCRATCH_SIZE);
}

int fbt_stores_add_variables(struct fbt_stores *stores, size_t size)
{
	if (stores->variables)
		return 0;
	stores->globals = stores->globals ?:
					    vzalloc(FBTRACE_GLOBALS_SIZE +
						    (FBTRACE_MAX_DYNAMIC_WORDS + 1) * sizeof(u64));
	if (stores->globals)
		smp_store_release(&stores->variables,
				  fbt_variables_create(
					  min(size ?: SIZE_MAX, share_of_memory(8, SZ_1G))));
	return stores->variables ? 0 : -ENOBUFS;
}

void fbt_stores_free(struct fbt_stores *stores)
{
	free_tables(stores->tables);
	free_tables(stores->taken);
	free_threads(stores->threads);
	fbt_variables_destroy(stores->variables);
	vfree(stores->globals);
	vfree(stores->scratch);
	vfree(stores->samples);
	*stores = (struct fbt_stores){};
}

/* Returns NULL once the part is long enough, or the pool has no more. */
static const void *next_chunk(const struct fbt_pool *pool, u32 *position,
			      const struct fbt_buffer *buffer)
{
	cond_resched();
	if (!pool || *position >= smp_load_acquire(&pool->taken))
		*position = 0;
	else if (buffer->size < PART_SIZE)
		return pool->chunks[(*position)++];
	return NULL;
}

int fbt_tables_read(const struct fbt_tables *tables, u32 *position, struct fbt_buffer *buffer)
{
	const struct fbt_row_chunk *chunk;
	const struct fbtrace_row *row = NULL;

	while ((chunk = next_chunk(tables ? tables->pool : NULL, position, buffer))) {
		while ((row = fbt_row_next(chunk, row))) {
			struct fbtrace_row *copy = fbt_buffer_add_item(buffer, row->size);

			if (!copy)
				return -ENOMEM;
			fbt_row_read(row, copy);
		}
	}
	return 0;
}

struct open_search {
	const struct fbt_clock *clock;
	u64 now, slower_than;
	struct fbt_frame frame;
	struct fbtrace_task task;
	struct fbt_machine machine;
	u64 sample[FBTRACE_MAX_SAMPLE / sizeof(u64)];
};

static int add_if_open(struct open_search *search, const void *cell, struct fbt_buffer *buffer)
{
	struct fbtrace_field *sample = (struct fbtrace_field *)search->sample;
	const struct fbt_machine *machine = &search->machine;
	struct fbtrace_open_call *item;
	size_t sample_words;

	if (!fbt_copy_open_call(cell, &search->frame, &search->task) ||
	    fbt_frame_age(&search->frame, search->clock, search->now) < search->slower_than ||
	    !fbt_describe_open_call(cell, &search->frame, &search->machine, &sample))
		return 0;
	sample_words = fbt_sample_words(sample);
	item = fbt_buffer_add_item(buffer,
				   struct_size(item, fields, machine->length + sample_words));
	if (!item)
		return -ENOMEM;
	item->site = search->frame.facts.site;
	item->time = search->now;
	item->task = search->task;
	memcpy(item->fields, machine->output, machine->length * sizeof(u64));
	memcpy(item->fields + machine->length, search->sample, sample_words * sizeof(u64));
	return 0;
}

/* A task's list of frames is its own, so this goes through the cells instead. */
int fbt_stores_read_open_calls(const struct fbt_stores *stores, const struct fbt_clock *clock,
			       u64 now, u32 *position, struct fbt_buffer *buffer)
{
	const struct fbt_threads *threads = smp_load_acquire(&stores->threads);
	struct open_search *search = kvzalloc(sizeof(*search), GFP_KERNEL);
	const void *chunk;
	size_t at;
	int err = 0;

	if (!search)
		return -ENOMEM;
	search->clock = clock;
	search->now = now;
	search->slower_than = stores->slower_than;
	while (!err &&
	       (chunk = next_chunk(threads ? threads->cells.pool : NULL, position, buffer))) {
		for (at = 0; !err && at < FBT_CHUNK_SIZE; at += FBT_CELL_SIZE)
			err = add_if_open(search, chunk + at, buffer);
	}
	kvfree(search);
	return err;
}
