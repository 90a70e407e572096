// SPDX-License-Identifier: GPL-2.0
#include <linux/cred.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>

#include "fire/capture.h"
#include "fire/process.h"
#include "fire/scope.h"

#define MAX_ANCESTORS 1024

/* A task that has been reaped still runs a little, and its parent may have gone by then. */
static const struct task_struct *parent_of(const struct task_struct *task)
{
	return (const void *)fbt_peek(task->real_parent);
}

static u32 id_in(const struct pid *pid, const struct pid_namespace *ns)
{
	if (ns->level > fbt_peek(pid->level) ||
	    fbt_peek(pid->numbers[ns->level].ns) != (unsigned long)ns)
		return 0;
	return fbt_peek(pid->numbers[ns->level].nr);
}

/* As @ns sees it, or 0. */
static u32 process_id(const struct task_struct *task, const struct pid_namespace *ns)
{
	const struct signal_struct *signal;

	if (!ns->level)
		return fbt_peek(task->tgid);
	signal = (const void *)fbt_peek(task->signal);
	return id_in((const void *)fbt_peek(signal->pids[PIDTYPE_TGID]), ns);
}

u32 fbt_peek_thread_id(const struct task_struct *task, const struct pid_namespace *ns)
{
	return ns->level ? id_in((const void *)fbt_peek(task->thread_pid), ns) :
			   fbt_peek(task->pid);
}

void fbt_describe_other(const struct fbt_sink *sink, struct fbtrace_task *to,
			const struct task_struct *task)
{
	*to = (struct fbtrace_task){ .key = task->pid,
				     .pid = process_id(task, sink->pid_ns),
				     .tid = fbt_peek_thread_id(task, sink->pid_ns) };
	__builtin_memcpy(to->comm, task->comm, sizeof(to->comm));
}

bool fbt_firing_descends_from(struct fbt_firing *firing, u64 pid)
{
	const struct task_struct *task = current, *child = NULL;
	int count;

	/* The first task is its own parent. */
	for (count = 0; task && task != child && count < MAX_ANCESTORS; count++) {
		if (process_id(task, firing->enabling->clauses->script->pid_ns) == pid)
			return true;
		child = task;
		task = parent_of(task);
	}
	return false;
}

/* The scheduler's own count moves only at its ticks. */
void fbt_task_leaves_cpu(struct fbt_cpu *cpu, const struct task_struct *task)
{
	struct fbt_variable *time = fbt_task_variable(cpu->sink->stores->variables,
						      FBTRACE_DYNAMIC_TIME, (unsigned long)task, 0);
	u64 now = ktime_get_mono_fast_ns();

	if (time && READ_ONCE(*fbt_value_of(time)))
		fbt_fetch_add(fbt_value_of(time), now - cpu->switched_in);
	WRITE_ONCE(cpu->switched_in, now);
}

static u64 task_time(struct fbt_firing *firing, const struct fbt_memory *memory)
{
	struct fbt_variable *time = NULL;
	struct fbt_cpu *cpu = firing->cpu;
	u64 before = 0;

	/* In the last steps of a switch, the time that has run is the next task's. */
	bool is_running = !cpu->gated || cpu->gated == current;

	if (memory->variables)
		time = fbt_task_variable(memory->variables, FBTRACE_DYNAMIC_TIME, memory->task, 1);
	if (!time) {
		fbt_firing_fault(firing, FBTRACE_FAULT_NO_VARIABLE);
		return 0;
	}
	try_cmpxchg(fbt_value_of(time), &before, 1);
	return (before ?: 1) + (is_running ? ktime_get_mono_fast_ns() - cpu->switched_in : 0);
}

static u64 time_of(struct fbt_firing *firing, bool is_wall)
{
	struct fbt_memory *memory = fbt_memory_of(firing, firing->machine);

	if (!memory->times[is_wall])
		memory->times[is_wall] = is_wall ? ktime_get_real_fast_ns() :
						   task_time(firing, memory);
	return memory->times[is_wall];
}

u64 fbt_process_variable(struct fbt_firing *firing, enum fbtrace_variable variable)
{
	switch (variable) {
	case FBTRACE_VARIABLE_PPID:
		return process_id(parent_of(current), firing->enabling->clauses->script->pid_ns);
	case FBTRACE_VARIABLE_GID:
		return __kgid_val(current_gid());
	case FBTRACE_VARIABLE_TASK:
		return (unsigned long)current;
	case FBTRACE_VARIABLE_CGROUP:
		return fbt_cgroup_id(current);
	default:
		return time_of(firing, variable == FBTRACE_VARIABLE_WALL_TIME);
	}
}
