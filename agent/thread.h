/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* How a thread gets its seat, and a level in it. */
#ifndef AGENT_THREAD_H
#define AGENT_THREAD_H

#include "agent/seat.h"

struct workspace *workspace_of(struct thread *thread, const struct level *level);
/* The one that is running, or NULL if it is not traced. */
struct thread *thread_at(struct seat *seat);
/* Returns NULL if all are busy. */
struct level *level_enter(struct thread *thread, u64 sp);

void levels_free_abandoned(struct thread *thread, u64 sp);
/* Of the visit that the caller is in, or NULL. */
struct workspace *current_workspace(struct thread *thread);

/* These go around the system calls that make a thread or a process. The second suits any. */
void thread_before_clone(struct seat *seat, const struct regs *regs, u64 flags);
void thread_after_clone(struct seat *seat, const struct regs *regs);

#endif
