/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Asking the tool, and never waiting for one that has died or been stopped. */
#ifndef AGENT_ASK_H
#define AGENT_ASK_H

#include <linux/futex.h>

#include "agent/seat.h"

static inline bool tool_lives(void)
{
	return !(READ_ONCE(image.tool_thread) & FUTEX_OWNER_DIED);
}

static inline bool recording_is_on(void)
{
	return READ_ONCE(image.is_on) && tool_lives();
}

/* Returns the answer, or AGENT_NO. That many of the slot's bytes go to @bytes, unless it is NULL. */
s64 ask(struct thread *thread, enum agent_question question, u64 first, u64 second, void *bytes);
/* The program has chosen who may trace it, so we must not. */
void ask_keep_ptracer(void);

#endif
