// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/units.h"
#include "follow/execs.h"
#include "follow/loads.h"
#include "inject/install.h"
#include "inject/proc.h"

#define USER_CS 0x33

static char *path_as_seen_by(pid_t tid, int directory, const char *path)
{
	if (*path == '/')
		return xasprintf("/proc/%d/root%s", tid, path);
	if (directory == AT_FDCWD)
		return xasprintf("/proc/%d/cwd/%s", tid, path);
	return xasprintf("/proc/%d/fd/%d%s%s", tid, directory, *path ? "/" : "", path);
}

/* Under ptrace it would run without them. */
static bool has_privileges(const char *path, const struct stat *status)
{
	return status->st_mode & S_ISUID ||
	       (status->st_mode & S_ISGID && status->st_mode & S_IXGRP) ||
	       getxattr(path, "security.capability", NULL, 0) > 0;
}

int execs_expect(struct execs *execs, struct workshop *shop, pid_t tid, int directory,
		 const char *path)
{
	char *file = path_as_seen_by(tid, directory, path);
	struct proc_status thread;
	struct stat status;
	bool is_privileged = !stat(file, &status) && S_ISREG(status.st_mode) &&
			     has_privileges(file, &status);
	int error;

	free(file);
	if (is_privileged) {
		newsdesk_warn(&shop->desk,
			      "%s is setuid, setgid or has capabilities, so it was not traced",
			      path);
		return 0;
	}
	error = proc_status(tid, &thread) ? tracee_seize(tid) : ESRCH;
	if (error)
		return -error;
	*vec_add(&execs->list) = (struct exec){ tid, (pid_t)thread.pid };
	return 1;
}

static const char *install(struct loading *loading, struct tracee *tracee)
{
	const struct patching *executable = loading_begin(loading);
	struct arena *arena = &loading->shop->arena;
	const char *why;

	if (tracee->regs.cs != USER_CS)
		return "it is a 32-bit program";
	if (loading->memory < 0 || !executable)
		return "it may be run, but not read";
	if (!fnmatch("*/valgrind/*-linux", executable->path, 0))
		return "valgrind runs parts of itself on the CPU that it simulates";
	if (executable->is_go)
		return obstacle_text(OBSTACLE_GO);
	why = tracee_begin_calls(tracee, loading->memory, &loading->maps) ?:
		      install_agent(arena, tracee);
	tracee_end_calls(tracee);
	if (why)
		return why;
	newsdesk_add_event(&loading->shop->desk,
			   (struct task_event){ TASK_EXEC, monotonic_ns(), tracee->tid });
	if (install_thread(arena, tracee, AGENT_NEW_IMAGE, (struct agent_span){}) < 0)
		return "the recording has 8,192 threads already";
	tracee->regs.rip = arena_base(arena) + arena->image->start;
	return NULL;
}

static void take_exec(struct workshop *shop, struct tracee *tracee)
{
	struct loading loading = { shop, tracee->tid };
	char name[16] = "?";
	const char *why;

	if (!tracee_finish_exec(tracee))
		return;
	loading.memory = proc_memory(tracee->tid);
	why = install(&loading, tracee);
	if (why) {
		proc_comm(tracee->tid, name);
		newsdesk_warn(&shop->desk, "%s was not traced: %s", name, why);
	}
	tracee_release(tracee);
	if (loading.memory >= 0)
		close(loading.memory);
	loading_end(&loading);
}

/* A thread that execs takes over the id of its process, and for a moment has neither. */
static enum stop poll_exec(const struct exec *exec, struct tracee *tracee)
{
	struct proc_status status;
	enum stop stop;

	*tracee = (struct tracee){ exec->tid };
	stop = tracee_poll(tracee, false);
	if (stop != STOP_GONE || exec->tid == exec->pid)
		return stop;
	tracee->tid = exec->pid;
	return proc_status(exec->pid, &status) && status.tracer == (u32)gettid() ?
		       tracee_poll(tracee, false) :
		       STOP_GONE;
}

void execs_poll(struct execs *execs, struct workshop *shop)
{
	struct tracee tracee;

	for (size_t i = execs->list.count; i--;) {
		enum stop stop = poll_exec(&execs->list.items[i], &tracee);

		if (stop == STOP_EXEC)
			take_exec(shop, &tracee);
		if (stop)
			execs->list.items[i] = execs->list.items[--execs->list.count];
	}
}

void execs_forget(struct execs *execs, pid_t tid)
{
	for (size_t i = execs->list.count; i--;) {
		struct tracee tracee = { execs->list.items[i].tid };

		if (tid && tracee.tid != tid)
			continue;
		tracee_interrupt(tracee.tid);
		if (tracee_await(&tracee) == STOP_HELD)
			tracee_release(&tracee);
		else
			ptrace(PTRACE_DETACH, tracee.tid, 0, 0);
		execs->list.items[i] = execs->list.items[--execs->list.count];
	}
}
