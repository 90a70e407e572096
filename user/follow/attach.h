/* SPDX-License-Identifier: GPL-2.0 */
/* Putting the agent into a process that is running. */
#ifndef FOLLOW_ATTACH_H
#define FOLLOW_ATTACH_H

#include "follow/workshop.h"

/* Fails, and says why, if it plainly cannot be. */
int attach_check(pid_t pid);
/* Sets @held to how long its threads were stopped, in nanoseconds. */
int attach_process(struct workshop *shop, pid_t pid, u64 *held);

#endif
