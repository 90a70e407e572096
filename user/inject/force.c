// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "inject/force.h"
#include "inject/proc.h"
#include "inject/tracee.h"

#define HELPER_STACK_SIZE (64U << 10)

struct job {
	pid_t tid; /* to trace; or 0 */
	int (*work)(void *data);
	void *data;
};

/* Neither the kernel's configuration nor its command line need be readable, so we try it on ourselves. */
static bool takes_ptrace(void)
{
	static const char constant = 1;
	static bool is_known, takes;

	if (!is_known) {
		int memory = proc_memory(getpid());

		takes = memory < 0 || !memory_write(memory, (u64)&constant, &constant, 1);
		is_known = true;
		if (memory >= 0)
			close(memory);
	}
	return takes;
}

void become_helper(void)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	setpgid(0, 0);
	prctl(PR_SET_NAME, "agent-helper");
}

/* The thread need not stop, and our exit lets it go. */
static int help(void *data)
{
	const struct job *job = data;

	become_helper();
	return (job->tid ? tracee_seize(job->tid) : 0) ?: job->work(job->data);
}

int force_writes(pid_t tid, int (*work)(void *data), void *data)
{
	struct job job = { tid && takes_ptrace() ? tid : 0, work, data };
	int status = -1;
	pid_t helper;
	u8 *stack;

	if (!tid)
		return work(data);
	stack = xrealloc(NULL, HELPER_STACK_SIZE, 1);
	helper = clone(help, stack + HELPER_STACK_SIZE, CLONE_VM | CLONE_VFORK | CLONE_FILES, &job);
	if (helper > 0)
		waitpid(helper, &status, __WALL);
	free(stack);
	return WIFEXITED(status) ? WEXITSTATUS(status) : EIO;
}

static int do_nothing(void *data)
{
	return 0;
}

bool force_is_denied(pid_t tid)
{
	struct proc_status status;

	return takes_ptrace() && proc_status(tid, &status) && !status.tracer &&
	       force_writes(tid, do_nothing, NULL) == EPERM;
}
