/* SPDX-License-Identifier: GPL-2.0 */
/* Following threads through exec, by holding each under ptrace for just that long. */
#ifndef FOLLOW_EXECS_H
#define FOLLOW_EXECS_H

#include "follow/workshop.h"

struct exec {
	pid_t tid, pid;
};

/* Only the thread that made the first call may make any. All zeroes is none. */
struct execs {
	VEC(struct exec) list;
};

/* Returns 1 if it will be followed, 0 if it need not or must not be, or else a negative errno. */
int execs_expect(struct execs *execs, struct workshop *shop, pid_t tid, int directory,
		 const char *path);
/* Gives the agent to those that have got there. */
void execs_poll(struct execs *execs, struct workshop *shop);
/* Lets go of one whose exec has failed, or with 0 of all. */
void execs_forget(struct execs *execs, pid_t tid);

#endif
