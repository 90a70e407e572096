/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Holding a thread for a moment, and having it make system calls.
 *
 * No thread stays under ptrace, so signals, job control, debuggers and LeakSanitizer
 * work as ever. Whenever the tool may die, the thread goes on as it would have.
 */
#ifndef INJECT_TRACEE_H
#define INJECT_TRACEE_H

#include <sys/user.h>

#include "process/maps.h"

#define GADGET_SIZE 160

struct tracee {
	pid_t tid;
	struct user_regs_struct regs; /* that it will go on with */

	/* While it makes calls for us. */
	int memory;
	u64 gadget;
	u64 signal_mask;
};

enum stop {
	STOP_NONE, /* it is still running */
	STOP_HELD,
	STOP_EXEC,
	STOP_GONE
};

/* Leaves it running. Returns an errno. */
int tracee_seize(pid_t tid);
void tracee_interrupt(pid_t tid);
/* Passes signals on. A stop fills in the tracee. */
enum stop tracee_poll(struct tracee *tracee, bool is_interrupted);
/* The same, for a thread that has been interrupted. It gives up on one that sleeps deaf for seconds. */
enum stop tracee_await(struct tracee *tracee);
/* From the middle of an exec to its end. */
bool tracee_finish_exec(struct tracee *tracee);

/* Returns why it cannot make calls, or NULL. */
const char *tracee_begin_calls(struct tracee *tracee, int memory, const struct maps *maps);
/* Returns what the kernel does. */
long tracee_call(struct tracee *tracee, long number, const u64 operands[6]);
#define TRACEE_CALL(tracee, number, ...) tracee_call(tracee, number, (const u64[6]){ __VA_ARGS__ })
void tracee_end_calls(struct tracee *tracee);

/* With its registers as they are in @tracee. */
void tracee_release(struct tracee *tracee);

#endif
