// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "core/threads.h"

_Static_assert(sizeof(struct fbt_frame) <= FBT_CELL_SIZE, "a frame is one cell");

static struct fbt_thread **bucket_of(struct fbt_threads *threads, unsigned long key)
{
	return &threads->buckets[key * FBT_HASH_FACTOR >> (64 - FBT_THREAD_BUCKET_BITS)];
}

struct fbt_thread *fbt_thread_find(struct fbt_threads *threads, unsigned long key)
{
	struct fbt_thread *thread = smp_load_acquire(bucket_of(threads, key));

	while (thread && READ_ONCE(thread->key) != key)
		thread = thread->next;
	return thread;
}

struct fbt_thread *fbt_thread_claim(struct fbt_threads *threads, struct fbt_stock *stock,
				    unsigned long key)
{
	struct fbt_thread *thread = fbt_thread_find(threads, key), **bucket;

	if (thread)
		return thread;
	bucket = bucket_of(threads, key);
	for (thread = smp_load_acquire(bucket); thread; thread = thread->next) {
		unsigned long old = READ_ONCE(thread->key);

		if (!old && try_cmpxchg(&thread->key, &old, key))
			return thread;
	}

	thread = fbt_cell_take(&threads->cells, stock);
	if (!thread)
		return NULL;
	thread->key = key;
	thread->depth = thread->nr_frames = 0;
	thread->frames = NULL;
	thread->marks = NULL;
	thread->next = READ_ONCE(*bucket);
	while (!try_cmpxchg(bucket, &thread->next, thread))
		;
	return thread;
}

void fbt_thread_release(struct fbt_threads *threads, struct fbt_stock *stock,
			struct fbt_thread *thread)
{
	struct fbt_mark *mark;

	if (!thread)
		return;
	while (thread->frames)
		fbt_frame_pop(threads, stock, thread);
	while ((mark = thread->marks)) {
		thread->marks = mark->outer;
		fbt_cell_give(&threads->cells, stock, &mark->cell);
	}
	thread->depth = 0;
	smp_store_release(&thread->key, 0);
}

struct fbt_frame *fbt_frame_push(struct fbt_threads *threads, struct fbt_stock *stock,
				 struct fbt_thread *thread, u64 call)
{
	struct fbt_frame *frame = thread->frames;

	/* Calls whose returns are never seen must not pile up. */
	if (frame && frame->call == call)
		fbt_frame_pop(threads, stock, thread);
	frame = thread->nr_frames < FBT_MAX_OPEN_CALLS ? fbt_cell_take(&threads->cells, stock) :
							 NULL;
	if (!frame)
		return NULL;
	fbt_frame_link(thread, frame, call);
	frame->facts = (struct fbt_frame_facts){};
	return frame;
}

struct fbt_frame *fbt_frame_find(struct fbt_threads *threads, struct fbt_stock *stock,
				 struct fbt_thread *thread, u64 call)
{
	struct fbt_frame *frame = thread->frames;

	while (frame && frame->call != call)
		frame = frame->outer;
	while (frame && thread->frames != frame)
		fbt_frame_pop(threads, stock, thread);
	return frame;
}

void fbt_frame_pop(struct fbt_threads *threads, struct fbt_stock *stock, struct fbt_thread *thread)
{
	fbt_cell_give(&threads->cells, stock, &fbt_frame_unlink(thread)->cell);
}
