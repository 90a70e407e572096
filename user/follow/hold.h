/* SPDX-License-Identifier: GPL-2.0 */
/* Holding all the threads of a process, from a helper that finishes even if the tool is killed. */
#ifndef FOLLOW_HOLD_H
#define FOLLOW_HOLD_H

#include "inject/tracee.h"

struct hold {
	pid_t pid;
	int memory;
	struct maps maps;
	VEC(struct tracee) threads;
	VEC(u64) interrupted; /* the addresses of the instruction pointers in their signal frames */
	u64 since;
};

/* Returns an errno, and then holds none: ETIMEDOUT for a thread that does not stop. */
int hold_begin(struct hold *hold, pid_t pid);
/* Returns how long it has lasted, in nanoseconds. */
u64 hold_end(struct hold *hold);

/* Shows each place at which a thread will go on. What @visit returns takes its place. */
void hold_visit_places(struct hold *hold, u64 (*visit)(void *data, u64 addr), void *data);

/* Runs @work in a process of its own, and returns what that does. @result is shared with it. */
int run_in_helper(int (*work)(void *data, void *result), void *data, void *result, size_t size);

#endif
