/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Memory for probe context, which cannot allocate. The host keeps chunks ready
 * ahead of the demand, and they stay for as long as the pool does.
 */
#ifndef FBT_CORE_POOL_H
#define FBT_CORE_POOL_H

#include "core/base.h"

#define FBT_CHUNK_SIZE 0x10000

struct fbt_pool {
	u32 taken;
	u32 ready; /* those that were taken included; the host adds to it with a release */
	u32 least_spare;
	u32 capacity;
	void **chunks;
};

/* The host's. It is called in probe context, for as long as the pool is short of its goal. */
void fbt_pool_ask_for_more(struct fbt_pool *pool);

/* Demand tends to go on as it has come, so the spare part grows with the rest. */
static inline u32 fbt_pool_goal(const struct fbt_pool *pool)
{
	u32 taken = READ_ONCE(pool->taken);
	u32 goal = taken + (taken / 2 > pool->least_spare ? taken / 2 : pool->least_spare);

	return goal < pool->capacity ? goal : pool->capacity;
}

/* Returns a chunk of zeroes, or NULL. */
static inline void *fbt_pool_take(struct fbt_pool *pool)
{
	u32 taken = READ_ONCE(pool->taken);
	bool found;

	do
		found = taken < smp_load_acquire(&pool->ready);
	while (found && !try_cmpxchg(&pool->taken, &taken, taken + 1));

	if (READ_ONCE(pool->ready) < fbt_pool_goal(pool))
		fbt_pool_ask_for_more(pool);
	return found ? pool->chunks[taken] : NULL;
}

#endif
