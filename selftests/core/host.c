// SPDX-License-Identifier: GPL-2.0
#include <pthread.h>
#include <sched.h>

#include "host.h"

#define MAX_CHUNKS 1024

static void *chunks[MAX_CHUNKS];
struct fbt_pool pool = { .least_spare = 2, .chunks = chunks };

static void (*work)(unsigned int writer);
static unsigned int running;
static bool asked = true;

void fbt_pool_ask_for_more(struct fbt_pool *hungry)
{
	WRITE_ONCE(asked, true);
}

static void feed(void)
{
	if (!xchg(&asked, false))
		return;
	while (pool.ready < fbt_pool_goal(&pool)) {
		chunks[pool.ready] = xzalloc(FBT_CHUNK_SIZE);
		smp_store_release(&pool.ready, pool.ready + 1);
	}
}

static void *start(void *writer)
{
	work((size_t)writer);
	__atomic_sub_fetch(&running, 1, __ATOMIC_RELAXED);
	return NULL;
}

void run_together(u32 capacity, void (*write)(unsigned int writer), void (*watch)(void))
{
	pthread_t threads[WRITERS];

	CHECK(capacity <= MAX_CHUNKS);
	pool.capacity = capacity;
	work = write;
	running = WRITERS;
	feed();
	for (size_t i = 0; i < WRITERS; i++)
		CHECK(!pthread_create(&threads[i], NULL, start, (void *)i));
	while (READ_ONCE(running)) {
		feed();
		if (watch)
			watch();
		sched_yield();
	}
	for (size_t i = 0; i < WRITERS; i++)
		CHECK(!pthread_join(threads[i], NULL));
}
