/* SPDX-License-Identifier: GPL-2.0 */
/* Making pools, and keeping them ahead of probe context. */
#ifndef FBT_RECORDING_POOL_H
#define FBT_RECORDING_POOL_H

#include "fire/pool.h"

int fbt_pools_init(void);
void fbt_pools_exit(void);

/* Has @spare bytes ready, and grows to at most @limit. Returns NULL if memory is short. */
struct fbt_pool *fbt_pool_create(size_t spare, size_t limit);
/* Nothing takes from it any more. */
void fbt_pool_destroy(struct fbt_pool *pool);

#endif
