// SPDX-License-Identifier: GPL-2.0
#include "fire/pool.h"
#include "fire/context.h"

void fbt_pool_ask_for_more(struct fbt_pool *pool)
{
	if (fbt_may_queue_work() && !xchg(&fbt_kernel_pool_of(pool)->asked, 1))
		irq_work_queue(&fbt_kernel_pool_of(pool)->hungry);
}
