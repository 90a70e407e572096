// SPDX-License-Identifier: GPL-2.0
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/units.h"
#include "drain/stores.h"
#include "trace/rows.h"

/* For a program that has been preempted. One that is stopped may take for ever. */
#define GRACE_NS (200 * NSEC_PER_MSEC)
#define PAUSE_US 100
#define MAX_TRIES 1000
#define RUN_SIZE (1U << 20)

static bool runs_old_program(const struct user_threads *threads, u32 index)
{
	const struct agent_slot *slot = &threads->arena->shared->slots[index];
	const struct user_thread *thread = threads->by_slot[index];

	for (int level = 0; level < AGENT_LEVELS && !(thread && thread->has_gone); level++) {
		u64 epoch = smp_load_acquire(&slot->epochs[level]);

		if (epoch && epoch < threads->arena->image->epoch)
			return true;
	}
	return false;
}

/* Returns false if some program that had begun has still not ended. */
static bool await_programs(struct user_threads *threads)
{
	struct arena *arena = threads->arena;
	u64 deadline = monotonic_ns() + GRACE_NS;

	fbt_fetch_add(&arena->image->epoch, 1);
	for (u32 index = 0; index < AGENT_SLOTS; index++) {
		while (!(READ_ONCE(arena->shared->free_slots[index / 64]) >> index % 64 & 1) &&
		       runs_old_program(threads, index)) {
			if (monotonic_ns() > deadline)
				return false;
			usleep(PAUSE_US);
			threads_check(threads);
		}
	}
	return true;
}

/* A thread that was killed may have left the row in the middle of a change. */
static bool copy_row(const struct fbtrace_row *row, size_t room, struct text *run, size_t *size)
{
	struct fbtrace_row *copy;
	struct fields key;
	u32 sequence;

	*size = READ_ONCE(row->size);
	if (*size <= sizeof(*row) || *size > room || *size % sizeof(u64) ||
	    *size > sizeof(*row) + FBTRACE_MAX_OUTPUT_WORDS * sizeof(u64))
		return false;
	copy = (struct fbtrace_row *)text_extend(run, *size);
	for (int tries = 0; tries < MAX_TRIES; tries++) {
		sequence = smp_load_acquire(&row->reserved);
		memcpy(copy, row, *size);
		smp_rmb();
		if (!(sequence % 2) && sequence == READ_ONCE(row->reserved))
			break;
		sched_yield();
	}
	copy->size = *size;
	copy->reserved = 0;
	for (key = raw_row_key(copy); fields_next(&key);)
		;
	run->length -= key.at == key.end ? 0 : *size;
	return key.at == key.end;
}

static bool copy_chunk(const struct fbt_row_chunk *chunk, struct text *run)
{
	const size_t links = offsetof(struct fbt_row, data);
	size_t end = smp_load_acquire(&chunk->end), size;

	if (end > FBT_CHUNK_SIZE - sizeof(*chunk))
		return false;
	for (size_t at = READ_ONCE(chunk->start); at < end; at += links + size) {
		if (at % sizeof(u64) || end - at < sizeof(struct fbt_row) ||
		    !copy_row((const void *)(chunk->bytes + at + links), end - at - links, run,
			      &size))
			return false;
	}
	return true;
}

static bool read_pool(const struct arena *arena, u32 index, rows_fn *take, void *data)
{
	u32 taken = READ_ONCE(arena->shared->row_pools[index].taken);
	bool is_sound = taken <= arena->nr_row_chunks;
	struct text run = {};

	for (u32 i = 0; is_sound && i < taken; i++) {
		is_sound = copy_chunk((const void *)(arena->row_chunks[index] +
						     (size_t)i * FBT_CHUNK_SIZE),
				      &run);
		if (run.length && (run.length >= RUN_SIZE || i + 1 == taken)) {
			take(data, (const u8 *)run.data, run.length);
			run.length = 0;
		}
	}
	text_free(&run);
	return is_sound;
}

static void empty_pool(struct arena *arena, u32 index)
{
	madvise(arena->row_chunks[index], (size_t)arena->nr_row_chunks * FBT_CHUNK_SIZE,
		MADV_REMOVE);
	arena->shared->row_pools[index].taken = 0;
	arena->image->tables[index].seed += 2 * ARRAY_SIZE(arena->image->tables);
}

/* Programs go on in the other pool. One that is stopped in the middle of an update loses just that. */
bool stores_read_rows(struct user_threads *threads, bool takes, rows_fn *take, void *data)
{
	struct arena *arena = threads->arena;
	u32 index = arena->image->tables_index;
	bool is_sound;

	if (!takes)
		return read_pool(arena, index, take, data);
	smp_store_release(&arena->image->tables_index, !index);
	await_programs(threads);
	is_sound = read_pool(arena, index, take, data);
	empty_pool(arena, index);
	return is_sound;
}

/* If a wait fails, what has been taken out is never used again. */
void stores_sweep(struct user_threads *threads)
{
	struct fbt_variables *variables = threads->arena->image->variables;
	struct fbt_sweep sweep = {};

	if (!variables || !fbt_sweep_is_due(variables))
		return;
	fbt_sweep_condemn(variables, &sweep, 0, FBT_VARIABLE_BUCKETS);
	if (!sweep.condemned || !await_programs(threads))
		return;
	fbt_sweep_unlink(variables, &sweep, 0, FBT_VARIABLE_BUCKETS);
	if (!await_programs(threads))
		return;
	for (u64 left = fbt_fence.size / sizeof(struct fbt_variable);
	     left-- && fbt_sweep_recycle(variables, &sweep);)
		;
}
