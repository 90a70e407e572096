/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Memory for probe context, which cannot allocate. A worker keeps chunks ready
 * ahead of the demand, and they stay until the pool is destroyed.
 */
#ifndef FBT_FIRE_POOL_H
#define FBT_FIRE_POOL_H

#include <linux/irq_work.h>
#include <linux/sizes.h>
#include <linux/workqueue.h>

#include "fire/context.h"

#define FBT_CHUNK_SIZE SZ_64K

struct fbt_pool {
	u32 taken;
	u32 ready; /* those that were taken included */
	u32 least_spare;
	u32 capacity;
	int asked; /* until the worker has done it, since asking runs code that may be probed */
	struct irq_work hungry;
	struct delayed_work grow;
	void *chunks[];
};

/* Demand tends to go on as it has come, so the spare part grows with the rest. */
static inline u32 fbt_pool_goal(const struct fbt_pool *pool)
{
	u32 taken = READ_ONCE(pool->taken);

	return min(pool->capacity, taken + max(pool->least_spare, taken / 2));
}

/* Returns a chunk of zeroes, or NULL. */
static inline void *fbt_pool_take(struct fbt_pool *pool)
{
	u32 taken = READ_ONCE(pool->taken);
	bool found;

	do
		found = taken < smp_load_acquire(&pool->ready);
	while (found && !try_cmpxchg(&pool->taken, &taken, taken + 1));

	if (READ_ONCE(pool->ready) < fbt_pool_goal(pool) && fbt_may_queue_work() &&
	    !xchg(&pool->asked, 1))
		irq_work_queue(&pool->hungry);
	return found ? pool->chunks[taken] : NULL;
}

#endif
