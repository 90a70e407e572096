// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/slab.h>

#include <fbtrace/ring.h>

#include "recording/pool.h"

/* Pools stop growing when less than one part in this many of the memory is free. */
#define LEAST_FREE_SHARE 16
#define RETRY_DELAY (HZ / 10)

static struct workqueue_struct *growers;

int __init fbt_pools_init(void)
{
	growers = alloc_workqueue("fbtrace", WQ_UNBOUND | WQ_HIGHPRI, 0);
	return growers ? 0 : -ENOMEM;
}

void fbt_pools_exit(void)
{
	destroy_workqueue(growers);
}

static bool fill(struct fbt_pool *pool)
{
	while (pool->ready < fbt_pool_goal(pool)) {
		if (si_mem_available() < totalram_pages() / LEAST_FREE_SHARE)
			return false;
		pool->chunks[pool->ready] = kvzalloc(FBT_CHUNK_SIZE, GFP_KERNEL | __GFP_NOWARN);
		if (!pool->chunks[pool->ready])
			return false;
		smp_store_release(&pool->ready, pool->ready + 1);
		cond_resched();
	}
	return true;
}

static void grow(struct work_struct *work)
{
	struct fbt_kernel_pool *pool =
		container_of(to_delayed_work(work), struct fbt_kernel_pool, grow);

	if (fill(&pool->pool))
		WRITE_ONCE(pool->asked, 0);
	else
		queue_delayed_work(growers, &pool->grow, RETRY_DELAY);
}

static void on_hunger(struct irq_work *work)
{
	queue_delayed_work(growers, &container_of(work, struct fbt_kernel_pool, hungry)->grow, 0);
}

struct fbt_pool *fbt_pool_create(size_t spare, size_t limit)
{
	/* Every lane may have a chunk that it has barely begun. */
	size_t begun = num_present_cpus() * FBTRACE_LANES;
	size_t capacity = DIV_ROUND_UP(limit, FBT_CHUNK_SIZE) + begun;
	struct fbt_kernel_pool *pool;

	if (spare / PAGE_SIZE > si_mem_available() / 2)
		return NULL;
	pool = kvzalloc(struct_size(pool, chunks, capacity), GFP_KERNEL);
	if (!pool)
		return NULL;
	pool->pool.chunks = pool->chunks;
	pool->pool.capacity = capacity;
	pool->pool.least_spare = DIV_ROUND_UP(spare, FBT_CHUNK_SIZE) + begun;
	init_irq_work(&pool->hungry, on_hunger);
	INIT_DELAYED_WORK(&pool->grow, grow);
	if (fill(&pool->pool))
		return &pool->pool;
	fbt_pool_destroy(&pool->pool);
	return NULL;
}

void fbt_pool_destroy(struct fbt_pool *pool)
{
	if (!pool)
		return;
	irq_work_sync(&fbt_kernel_pool_of(pool)->hungry);
	cancel_delayed_work_sync(&fbt_kernel_pool_of(pool)->grow);
	while (pool->ready) {
		kvfree(pool->chunks[--pool->ready]);
		cond_resched();
	}
	kvfree(fbt_kernel_pool_of(pool));
}
