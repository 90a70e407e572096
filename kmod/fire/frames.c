// SPDX-License-Identifier: GPL-2.0
/*
 * A call may return on another CPU, so this table is shared. Whoever changes a
 * key to BUSY owns that entry. A call that never returns leaves its entry until
 * the same stack pointer comes again, or it is the oldest in a full bucket.
 */
#include <linux/atomic.h>
#include <linux/hash.h>

#include "fire/script.h"

#define FREE 0UL
#define BUSY 1UL

static struct fbt_frame_bucket *bucket_of(struct fbt_frame_bucket *table, const void *owner,
					  unsigned long sp)
{
	return &table[hash_long(sp + (unsigned long)owner, FBT_FRAME_BUCKET_BITS)];
}

static int find(const struct fbt_frame_bucket *bucket, const void *owner, unsigned long sp)
{
	int i;

	for (i = 0; i < FBT_FRAME_BUCKET_SIZE; i++) {
		if (READ_ONCE(bucket->keys[i]) == sp && READ_ONCE(bucket->owners[i]) == owner)
			return i;
	}
	return -1;
}

/* Also gives the key that made it the choice, which must still be there when it is taken. */
static int find_victim(const struct fbt_frame_bucket *bucket, unsigned long *key)
{
	int i, oldest = 0;

	for (i = 0; i < FBT_FRAME_BUCKET_SIZE; i++) {
		unsigned long seen = smp_load_acquire(&bucket->keys[i]);

		if (!i || seen == FREE ||
		    READ_ONCE(bucket->frames[i].time) < READ_ONCE(bucket->frames[oldest].time)) {
			oldest = i;
			*key = seen;
		}
		if (seen == FREE)
			break;
	}
	return oldest;
}

/* A fault means that this call or an older one goes without a frame. */
enum fbtrace_fault fbt_frame_save(struct fbt_frame_bucket *table, const void *owner,
				  unsigned long sp, const struct fbt_frame *frame)
{
	struct fbt_frame_bucket *bucket = bucket_of(table, owner, sp);
	int tries;

	for (tries = 0; tries < FBT_FRAME_BUCKET_SIZE; tries++) {
		unsigned long key = sp;
		int stale = find(bucket, owner, sp),
		    i = stale < 0 ? find_victim(bucket, &key) : stale;

		if (key == BUSY || cmpxchg(&bucket->keys[i], key, BUSY) != key)
			continue;
		WRITE_ONCE(bucket->owners[i], owner);
		bucket->frames[i] = *frame;
		smp_store_release(&bucket->keys[i], sp);
		return key == FREE || i == stale ? FBTRACE_FAULT_NONE : FBTRACE_FAULT_EVICTION;
	}
	return FBTRACE_FAULT_EVICTION;
}

bool fbt_frame_take(struct fbt_frame_bucket *table, const void *owner, unsigned long sp,
		    struct fbt_frame *frame)
{
	struct fbt_frame_bucket *bucket = bucket_of(table, owner, sp);
	int i = find(bucket, owner, sp);

	if (i < 0)
		return false;
	/* Only this task can put that key back, so if it is still there the copy is whole. */
	*frame = bucket->frames[i];
	return cmpxchg(&bucket->keys[i], sp, FREE) == sp;
}
