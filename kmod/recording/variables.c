// SPDX-License-Identifier: GPL-2.0
#include <linux/random.h>
#include <linux/sizes.h>
#include <linux/vmalloc.h>

#include "base/grace.h"
#include "compat/compat.h"
#include "recording/pool.h"
#include "recording/variables.h"

/* It lasts for several milliseconds of nothing but new variables. */
#define SPARE SZ_8M
#define SWEEP_INTERVAL (HZ / 10)
#define BUCKETS_AT_ONCE 4096

struct swept_variables {
	struct delayed_work sweeper;
	struct fbt_variables variables;
};

static void sweep(struct fbt_variables *variables)
{
	struct fbt_sweep sweep = {};
	u32 first;

	for (first = 0; first < FBT_VARIABLE_BUCKETS; first += BUCKETS_AT_ONCE) {
		fbt_sweep_condemn(variables, &sweep, first, BUCKETS_AT_ONCE);
		cond_resched();
	}
	if (!sweep.condemned)
		return;
	fbt_fire_sync();
	for (first = 0; first < FBT_VARIABLE_BUCKETS; first += BUCKETS_AT_ONCE) {
		fbt_sweep_unlink(variables, &sweep, first, BUCKETS_AT_ONCE);
		cond_resched();
	}
	fbt_fire_sync();
	while (fbt_sweep_recycle(variables, &sweep))
		cond_resched();
}

static void sweep_if_due(struct work_struct *work)
{
	struct swept_variables *swept =
		container_of(to_delayed_work(work), struct swept_variables, sweeper);
	const struct fbt_pool *pool = swept->variables.pool;
	unsigned long start = jiffies;

	/* Programs go on during a sweep, so one that began at the ceiling would come too late. */
	if (fbt_sweep_is_due(&swept->variables) || READ_ONCE(pool->taken) > pool->capacity / 2)
		sweep(&swept->variables);
	/* A full table is swept again and again, and that must not take a whole CPU. */
	queue_delayed_work(system_unbound_wq, &swept->sweeper,
			   max_t(unsigned long, SWEEP_INTERVAL, 3 * (jiffies - start)));
}

struct fbt_variables *fbt_variables_create(size_t size)
{
	struct swept_variables *swept = vzalloc(sizeof(*swept));

	if (!swept)
		return NULL;
	swept->variables.seed = get_random_u64();
	swept->variables.pool = fbt_pool_create(min_t(size_t, size, SPARE), size);
	if (!swept->variables.pool) {
		vfree(swept);
		return NULL;
	}
	INIT_DELAYED_WORK(&swept->sweeper, sweep_if_due);
	queue_delayed_work(system_unbound_wq, &swept->sweeper, SWEEP_INTERVAL);
	return &swept->variables;
}

void fbt_variables_destroy(struct fbt_variables *variables)
{
	struct swept_variables *swept;

	if (!variables)
		return;
	swept = container_of(variables, struct swept_variables, variables);
	cancel_delayed_work_sync(&swept->sweeper);
	fbt_pool_destroy(variables->pool);
	vfree(swept);
}
