/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writing to what a process cannot write itself, such as its code. A kernel may
 * allow that through /proc/TID/mem to anyone who can open it, or to the tracer alone.
 */
#ifndef INJECT_FORCE_H
#define INJECT_FORCE_H

#include <sys/types.h>

#include "base/base.h"

/* With a name and a group of its own, a child is not killed along with the tool. */
void become_helper(void);
/*
 * Runs @work in a helper that may do so, and that finishes even if the tool is killed. It shares
 * our memory, and must take no lock. A @tid of 0 says that the caller is such a helper already.
 * Returns an errno, or what @work does.
 */
int force_writes(pid_t tid, int (*work)(void *data), void *data);
/* Whether that would fail for lack of the right to trace the thread, and not because another does. */
bool force_is_denied(pid_t tid);

#endif
