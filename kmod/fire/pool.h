/* SPDX-License-Identifier: GPL-2.0 */
/* A pool as the kernel keeps it: probe context asks, and a worker answers. */
#ifndef FBT_FIRE_POOL_H
#define FBT_FIRE_POOL_H

#include <linux/irq_work.h>
#include <linux/workqueue.h>

#include "core/pool.h"

struct fbt_kernel_pool {
	struct fbt_pool pool;
	int asked; /* until the worker has done it, since asking runs code that may be probed */
	struct irq_work hungry;
	struct delayed_work grow;
	void *chunks[];
};

static inline struct fbt_kernel_pool *fbt_kernel_pool_of(struct fbt_pool *pool)
{
	return container_of(pool, struct fbt_kernel_pool, pool);
}

#endif
