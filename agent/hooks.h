/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What the agent must know of the program, whatever is probed. */
#ifndef AGENT_HOOKS_H
#define AGENT_HOOKS_H

#include "agent/write.h"

void hook_before_syscall(struct seat *seat, const struct regs *regs);
void hook_after_syscall(struct seat *seat, const struct regs *regs);
void hook_loader(struct seat *seat);
/* The thread goes on in another frame, or on another stack. */
/* Does not return if the tool can do it. @thread may be NULL. */
void hook_leave(struct thread *thread, const struct regs *regs, enum agent_reason reason);
void hook_stack(const struct visit *visit, unsigned int hook);

#endif
