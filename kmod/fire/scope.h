/* SPDX-License-Identifier: GPL-2.0 */
/* Whose events a recording wants. */
#ifndef FBT_FIRE_SCOPE_H
#define FBT_FIRE_SCOPE_H

#include <linux/cgroup.h>
#include <linux/sched/task_stack.h>
#include <asm/unistd.h>

#include "fire/sink.h"

static inline bool fbt_sink_is_on(const struct fbt_sink *sink)
{
	return smp_load_acquire(&sink->live) && READ_ONCE(sink->exit_status) < 0;
}

/* No event tells when this ends, so no verdict may be kept meanwhile. */
static inline bool fbt_is_launching(const struct fbt_sink *sink, const struct task_struct *task)
{
	return task->pid == READ_ONCE(sink->launcher) && task->flags & PF_FORKNOEXEC &&
	       task_pt_regs(task)->orig_ax != __NR_execve;
}

static inline bool fbt_is_recorder(const struct fbt_sink *sink, pid_t process)
{
	int i;

	for (i = 0; i < FBTRACE_MAX_IGNORED && sink->ignored[i]; i++) {
		if (sink->ignored[i] == process)
			return true;
	}
	return process == sink->recorder;
}

#ifdef CONFIG_CGROUPS
/* The one that a task leaves lasts for as long as interrupts are off. */
static inline struct cgroup *fbt_cgroup_of(const struct task_struct *task)
{
	return rcu_dereference_raw(task->cgroups)->dfl_cgrp;
}

#define fbt_cgroup_id(task) cgroup_id(fbt_cgroup_of(task))
#define fbt_is_within(task, cgroup) cgroup_is_descendant(fbt_cgroup_of(task), cgroup)
#else
#define fbt_cgroup_id(task) 0
#define fbt_is_within(task, cgroup) false
#endif

static inline bool fbt_in_scope(const struct fbt_sink *sink, const struct task_struct *task,
				u32 context)
{
	/* The recorder would feed on itself, but interrupts that hit it are real. */
	if (!context && fbt_is_recorder(sink, task->tgid))
		return false;
	if (unlikely(sink->cgroup) && !fbt_is_within(task, sink->cgroup))
		return false;
	if (!sink->processes)
		return context || !fbt_is_launching(sink, task);
	return test_bit(task->tgid, sink->processes) && !fbt_is_launching(sink, task);
}

/*
 * The agent says so by a flag that has no other use. That takes no system call, and holds
 * from an entry into the kernel to the exit. A lie only changes what is recorded of the liar.
 */
static inline bool fbt_is_under_user_root(const struct fbt_sink *sink,
					  const struct task_struct *task)
{
	return sink->has_user_roots && !(task->flags & PF_KTHREAD) &&
	       task_pt_regs(task)->flags & X86_EFLAGS_ID;
}

static inline bool fbt_in_graph(const struct fbt_sink *sink, const struct task_struct *task,
				u32 context)
{
	const struct fbt_thread *thread;

	if (!sink->has_roots || fbt_is_under_user_root(sink, task))
		return true;
	thread = fbt_thread_of(sink, task, context);
	return thread && thread->depth;
}

static inline bool fbt_wants_task(const struct fbt_sink *sink, const struct task_struct *task,
				  u32 context)
{
	return fbt_in_scope(sink, task, context) && fbt_in_graph(sink, task, context);
}

#endif
