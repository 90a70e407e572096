// SPDX-License-Identifier: GPL-2.0
#include "record/pool.h"
#include "base/base.h"

/* Here there is no probe context, and so no need to ask anyone. */
void fbt_pool_ask_for_more(struct fbt_pool *pool)
{
	void *chunk = aligned_alloc(FBT_CHUNK_SIZE, FBT_CHUNK_SIZE);

	if (chunk)
		pool->chunks[pool->ready++] = memset(chunk, 0, FBT_CHUNK_SIZE);
}

void pool_begin(struct fbt_pool *pool, size_t max_size)
{
	u32 capacity = (max_size + FBT_CHUNK_SIZE - 1) / FBT_CHUNK_SIZE;

	*pool = (struct fbt_pool){ .least_spare = 1,
				   .capacity = capacity,
				   .chunks = xzalloc(capacity * sizeof(void *)) };
	fbt_pool_ask_for_more(pool);
}

void pool_free(struct fbt_pool *pool)
{
	while (pool->ready)
		free(pool->chunks[--pool->ready]);
	free(pool->chunks);
}
