/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The agent's own system calls, of which it makes none once the program has a seccomp filter. */
#ifndef AGENT_SYSTEM_H
#define AGENT_SYSTEM_H

#include <asm/errno.h>
#include <asm/unistd.h>

#include "core/base.h"

/* Returns -ENOSYS if it may not be made. */
long system_call(long number, long a, long b, long c, long d, long e);
/* Comes before the program installs a filter, which may cover all its threads. */
void system_forswear(void);
void system_after_fork(void);
/* Waits for some milliseconds, or until the word has changed. */
void system_nap(const u32 *word, u32 value);

#endif
