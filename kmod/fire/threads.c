// SPDX-License-Identifier: GPL-2.0
#include <linux/hash.h>

#include "fire/threads.h"

/* More than any stack can hold, so only calls whose returns are not probed come to this. */
#define MAX_FRAMES 4096

static_assert(sizeof(struct fbt_frame) <= FBT_CELL_SIZE);

static unsigned long key_of(const struct task_struct *task, u32 context)
{
	return (unsigned long)task | fbt_lane_of(context);
}

static struct fbt_thread **bucket_of(struct fbt_threads *threads, unsigned long key)
{
	return &threads->buckets[hash_long(key, FBT_THREAD_BUCKET_BITS)];
}

static bool can_have_thread(const struct fbt_threads *threads, u32 context)
{
	return threads && (context & NMI_MASK) <= NMI_OFFSET;
}

struct fbt_thread *fbt_thread_find(struct fbt_threads *threads, const struct task_struct *task,
				   u32 context)
{
	unsigned long key = key_of(task, context);
	struct fbt_thread *thread;

	if (!can_have_thread(threads, context))
		return NULL;
	thread = smp_load_acquire(bucket_of(threads, key));
	while (thread && READ_ONCE(thread->key) != key)
		thread = thread->next;
	return thread;
}

struct fbt_thread *fbt_thread_claim(struct fbt_threads *threads, const struct task_struct *task,
				    u32 context)
{
	struct fbt_thread *thread = fbt_thread_find(threads, task, context), **bucket;
	unsigned long key = key_of(task, context);

	if (thread || !can_have_thread(threads, context))
		return thread;
	bucket = bucket_of(threads, key);
	for (thread = smp_load_acquire(bucket); thread; thread = thread->next) {
		if (!READ_ONCE(thread->key) && !cmpxchg(&thread->key, 0, key))
			return thread;
	}

	thread = fbt_threads_take(threads, context);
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

static void release(struct fbt_threads *threads, struct fbt_thread *thread)
{
	struct fbt_mark *mark;

	if (!thread)
		return;
	while (thread->frames)
		fbt_frame_pop(threads, thread, 0);
	while ((mark = thread->marks)) {
		thread->marks = mark->outer;
		fbt_threads_give(threads, &mark->cell, 0);
	}
	thread->depth = 0;
	smp_store_release(&thread->key, 0);
}

void fbt_threads_release(struct fbt_threads *threads, const struct task_struct *task)
{
	release(threads, fbt_thread_find(threads, task, 0));
	release(threads, fbt_thread_find(threads, task, NMI_OFFSET));
}

struct fbt_frame *fbt_frame_push(struct fbt_threads *threads, struct fbt_thread *thread, u64 call,
				 u32 context)
{
	struct fbt_frame *frame = thread->frames;

	/* Calls whose returns are never seen must not pile up. */
	if (frame && frame->call == call)
		fbt_frame_pop(threads, thread, context);
	frame = thread->nr_frames < MAX_FRAMES ? fbt_threads_take(threads, context) : NULL;
	if (!frame)
		return NULL;
	frame->outer = thread->frames;
	frame->call = call;
	frame->nr_args = frame->nr_counters = 0;
	frame->held = (struct fbt_held){};
	thread->frames = frame;
	thread->nr_frames++;
	return frame;
}

struct fbt_frame *fbt_frame_find(struct fbt_threads *threads, struct fbt_thread *thread, u64 call,
				 u32 context)
{
	struct fbt_frame *frame = thread->frames;

	while (frame && frame->call != call)
		frame = frame->outer;
	while (frame && thread->frames != frame)
		fbt_frame_pop(threads, thread, context);
	return frame;
}

void fbt_frame_pop(struct fbt_threads *threads, struct fbt_thread *thread, u32 context)
{
	struct fbt_frame *frame = thread->frames;

	WRITE_ONCE(frame->cell.stamp, round_up(frame->cell.stamp, 2));
	smp_wmb(); /* whoever copies it sees that, or none of its next use */
	thread->frames = frame->outer;
	thread->nr_frames--;
	fbt_threads_give(threads, &frame->cell, context);
}
