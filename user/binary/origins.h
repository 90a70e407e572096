/* SPDX-License-Identifier: GPL-2.0 */
/* Where the program would be, untraced, while it runs our code. agent/unwind.c reads this. */
#ifndef BINARY_ORIGINS_H
#define BINARY_ORIGINS_H

#include "agent/image.h"
#include "base/base.h"

struct origins {
	VEC(struct agent_origin) list; /* in order */
};

/* From @at on, it is at this offset in the binary's code, with its own stack pointer. */
void origins_add(struct origins *origins, u32 at, u32 offset);
/* From @at on, the stack pointer is lower by @bytes than it was before. */
void origins_push(struct origins *origins, u32 at, int bytes);

#endif
