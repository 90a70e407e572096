/* SPDX-License-Identifier: GPL-2.0 */
/* Taking an agent out of a process: our own, or one that a tool which was killed has left. */
#ifndef FOLLOW_DETACH_H
#define FOLLOW_DETACH_H

#include "inject/arena.h"
#include "process/maps.h"

/* Returns the base of the first agent from that region on, or 0. */
u64 find_agent(const struct maps *maps, u64 after);

/* Restores the code. Once no thread is in the agent's memory, that goes too. Returns an errno. */
int detach_agent(pid_t pid, u64 base);
/* The same for a thread that has sent AGENT_ASK_LEAVE, which goes on with no answer. */
int detach_for_asker(pid_t pid, u64 base, pid_t asker, u64 regs);
/* Only restores the code, while a thread waits in the agent for its answer. */
int unpatch_for_asker(pid_t pid, u64 base, pid_t asker);

#endif
