/* SPDX-License-Identifier: GPL-2.0 */
/* Reading memory that may not be there, and stacks. Nothing here waits for a page. */
#ifndef FBT_FIRE_CAPTURE_H
#define FBT_FIRE_CAPTURE_H

#include "compat/unexported.h"
#include "fire/probe.h"

/* Has a tracer put this in the place of a return address? */
static inline bool fbt_is_tracers_return(unsigned long addr)
{
	return addr == fbt_kernel.rethook_trampoline || addr == fbt_kernel.graph_trampoline;
}

bool fbt_capture(void *to, u64 addr, size_t size);

/* The value of a scalar that may have gone, or else 0. */
#define fbt_peek(place)                                               \
	({                                                            \
		u64 peeked = 0;                                       \
		fbt_capture(&peeked, (u64) & (place), sizeof(place)); \
		peeked;                                               \
	})

/* The true return address of the probed function, and that of its caller. */
unsigned long fbt_capture_caller(const struct fbt_event *event);
unsigned long fbt_capture_second_caller(const struct fbt_event *event);

/* How many frames its stack has. */
u32 fbt_capture_depth(const struct fbt_event *event);

/* Each fills the data of a field, and returns its size. */
u32 fbt_capture_stack(struct fbtrace_field *field, const struct fbt_event *event, u32 limit);
u32 fbt_capture_sample(struct fbtrace_field *field, u64 time, u32 room);

bool fbt_has_user_stack(void);

#endif
