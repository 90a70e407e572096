/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Where processes share the dynamic variables, any of them may have written anything
 * there. Each then follows a pointer only to within its fence, and only so often.
 * The kernel shares them with nobody, and pays nothing for this.
 */
#ifndef FBT_CORE_FENCE_H
#define FBT_CORE_FENCE_H

#include "core/base.h"

/* Is mapped past the fence, since a variable says itself how long it is. */
#define FBT_FENCE_SLACK (2U << 20)
#define FBT_FENCE_STEPS (1U << 16)

struct fbt_fence {
	u8 *start;
	u64 size; /* 0 for no fence */
};

#ifdef __KERNEL__
#define fbt_fence ((struct fbt_fence){})
#else
extern struct fbt_fence fbt_fence;
#endif

/* Returns @pointer, or NULL if it is not to be followed. @steps counts those of one walk. */
static __always_inline void *fbt_follow(void *pointer, unsigned int *steps)
{
	unsigned long offset = (unsigned long)pointer - (unsigned long)fbt_fence.start;

	if (!fbt_fence.size)
		return pointer;
	return offset < fbt_fence.size && !(offset % sizeof(u64)) && ++*steps < FBT_FENCE_STEPS ?
		       pointer :
		       NULL;
}

#endif
