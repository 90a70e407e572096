/* SPDX-License-Identifier: GPL-2.0 */
/* The core's pools, in the tool's own memory. A chunk is aligned to its size. */
#ifndef RECORD_POOL_H
#define RECORD_POOL_H

#include "core/pool.h"

void pool_begin(struct fbt_pool *pool, size_t max_size);
void pool_free(struct fbt_pool *pool);

#endif
