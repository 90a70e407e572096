// SPDX-License-Identifier: GPL-2.0
#include <sched.h>

#include "core/threads.h"
#include "host.h"

#define ROUNDS 3000
#define DEPTH 40
#define HELD_WORDS 70

static struct fbt_threads threads = { .cells.pool = &pool };

/* Keys that share a bucket, so that claims contend and free threads are used again. */
static unsigned long key_of(unsigned int writer)
{
	unsigned long key = 0;

	do
		writer -= !(++key * FBT_HASH_FACTOR >> (64 - FBT_THREAD_BUCKET_BITS));
	while (writer != ~0U);
	return key;
}

static void push(struct fbt_stock *stock, struct fbt_thread *thread, u64 call, u64 mark)
{
	u64 words[HELD_WORDS];
	struct fbt_frame *frame;

	for (int i = 0; i < HELD_WORDS; i++)
		words[i] = mark + i;
	/* The same call again takes the place of one that has found too few cells. */
	while (!(frame = fbt_frame_push(&threads, stock, thread, call)) ||
	       !fbt_chain_write(&threads.cells, stock, &frame->cell, words, HELD_WORDS))
		sched_yield();
	frame->time = mark;
}

static void call_and_return(unsigned int writer)
{
	unsigned long key = key_of(writer);
	struct fbt_stock stock = {};
	struct fbt_thread *thread;
	u64 words[HELD_WORDS];

	for (u64 round = 0; round < ROUNDS; round++) {
		u64 mark = (round * WRITERS + writer) << 16, wanted = 1 + round % DEPTH;
		struct fbt_frame *frame;

		CHECK(!fbt_thread_find(&threads, key));
		while (!(thread = fbt_thread_claim(&threads, &stock, key)))
			sched_yield();
		CHECK(thread == fbt_thread_find(&threads, key) && !thread->frames);
		for (u64 call = 1; call <= DEPTH; call++)
			push(&stock, thread, call, mark + call);

		CHECK(!fbt_frame_find(&threads, &stock, thread, DEPTH + 1));
		frame = fbt_frame_find(&threads, &stock, thread, wanted);
		CHECK_EQUAL(thread->nr_frames, wanted);
		CHECK_EQUAL(frame->time, mark + wanted);
		fbt_chain_read(&frame->cell, words, HELD_WORDS);
		for (int i = 0; i < HELD_WORDS; i++)
			CHECK_EQUAL(words[i], mark + wanted + i);
		fbt_thread_release(&threads, &stock, thread);
	}
}

TEST(no_cell_has_two_owners_or_none)
{
	run_together(64, call_and_return, NULL);
	CHECK(pool.taken < 32);
}
