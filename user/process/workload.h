/* SPDX-License-Identifier: GPL-2.0 */
/* What a recording waits on: a command, processes, a deadline, and the user's signals. */
#ifndef PROCESS_WORKLOAD_H
#define PROCESS_WORKLOAD_H

#include <signal.h>

#include "base/base.h"

/* Set the first part and zero the rest. */
struct workload {
	char **command; /* or NULL */
	VEC(u32) processes;
	u64 duration; /* or 0 */
	VEC(int) fds; /* to wait on as well; negative ones are ignored */
	int output_fd; /* it is over when this has no reader; ignored unless positive */

	char *program; /* the command's file */
	int signals, process_fd;
	size_t processes_ended;
	sigset_t old_mask;
	u64 deadline;
	pid_t child;
	int leash; /* to a child that is held; or 0 */
	int status; /* as a shell would give it */
	bool asked; /* by SIGUSR1; the owner clears it */
	int signal; /* that ended the wait */
};

/* Finds the command, and keeps SIGUSR1 and SIGUSR2 from killing us. Failure sets the status. */
int workload_check(struct workload *workload);
/* Forks the command, which waits for workload_begin before it execs. */
int workload_hold(struct workload *workload, bool keep_off_stdout);
/* From here on, the signals that end a recording wait for workload_wait, and the duration counts. */
int workload_prepare(struct workload *workload);
/* Counts the duration afresh. Sets the status if the command cannot be run. */
int workload_begin(struct workload *workload, bool keep_off_stdout);
/*
 * Sleeps until one of @fds can be read, or for at most @timeout_ms unless that is negative.
 * Returns false once it is over, or one of them hangs up.
 */
bool workload_wait(struct workload *workload, int timeout_ms);
/* Sleeps until @fd can be read, or for @timeout_ms. Returns false if the user says to stop. */
bool workload_linger(struct workload *workload, int fd, int timeout_ms);
/* Asks the command to end, if it has not, and returns its status. */
int workload_end(struct workload *workload);

#endif
