// SPDX-License-Identifier: GPL-2.0
#include <linux/cgroup.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/vmalloc.h>
#ifdef CONFIG_CGROUPS
#include <trace/events/cgroup.h>
#endif
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "compat/unexported.h"
#include "fire/tasks.h"
#include "recording/scope.h"

/* Returns 0 if the caller can see no such process. */
static pid_t global_tgid(pid_t visible)
{
	struct task_struct *task;
	pid_t tgid;

	rcu_read_lock();
	task = pid_task(find_vpid(visible), PIDTYPE_PID);
	tgid = task ? task->tgid : 0;
	rcu_read_unlock();
	return tgid;
}

static unsigned long *alloc_pid_bitmap(void)
{
	return vzalloc(BITS_TO_LONGS(PID_MAX_LIMIT) * sizeof(long));
}

static int select_processes(struct fbt_sink *sink, struct fbtrace_start *start, const u32 *pids)
{
	int i, count = 0;

	sink->scope = start->scope;
	sink->recorder = current->tgid;
	sink->launcher = global_tgid(start->launcher) ?: -1;
	memset(sink->ignored, 0, sizeof(sink->ignored));
	for (i = 0; i < FBTRACE_MAX_IGNORED; i++) {
		sink->ignored[count] = global_tgid(start->ignored[i]);
		count += sink->ignored[count] != 0;
	}
	if (start->scope == FBTRACE_SCOPE_ALL)
		return 0;

	sink->processes = alloc_pid_bitmap();
	if (!sink->processes)
		return -ENOMEM;
	if (start->scope == FBTRACE_SCOPE_CHILDREN && sink->launcher > 0)
		set_bit(sink->launcher, sink->processes);
	for (i = 0; i < start->nr_pids; i++) {
		pid_t process = global_tgid(pids[i]);

		if (!process) {
			start->missing_pid = pids[i];
			return -ESRCH;
		}
		set_bit(process, sink->processes);
	}
	return 0;
}

#ifdef CONFIG_CGROUPS
static int select_cgroup(struct fbt_sink *sink, int fd)
{
	struct cgroup *cgroup = cgroup_get_from_fd(fd);

	check_trace_callback_type_cgroup_attach_task(fbt_on_move);
	if (IS_ERR(cgroup))
		return -EBADF;
	sink->cgroup = cgroup;
	return 0;
}
#else
#define select_cgroup(sink, fd) (-EBADF)
#define cgroup_put(cgroup) ((void)(cgroup))
#endif

int fbt_scope_set(struct fbt_sink *sink, struct fbtrace_start *start, const u32 *pids)
{
	sink->pid_ns = get_pid_ns(task_active_pid_ns(current));
	if (start->flags & FBTRACE_START_SWITCHES) {
		sink->watched = alloc_pid_bitmap();
		if (!sink->watched)
			return -ENOMEM;
	}
	return (start->flags & FBTRACE_START_CGROUP ? select_cgroup(sink, start->cgroup) : 0) ?:
		       select_processes(sink, start, pids);
}

void fbt_scope_clear(struct fbt_sink *sink)
{
	vfree(sink->processes);
	vfree(sink->watched);
	sink->processes = sink->watched = NULL;
	if (sink->cgroup)
		cgroup_put(sink->cgroup);
	sink->cgroup = NULL;
	put_pid_ns(sink->pid_ns);
}

static const struct {
	struct tracepoint **tracepoint;
	void *probe;
} hooks[] = {
	{ &fbt_kernel.sched_switch, fbt_on_switch },
	{ &fbt_kernel.sched_waking, fbt_on_waking },
	{ &fbt_kernel.task_rename, fbt_on_rename },
	{ &fbt_kernel.task_newtask, fbt_on_new_task },
	{ &fbt_kernel.task_free, fbt_on_task_free },
	{ &fbt_kernel.cgroup_attach_task, fbt_on_move },
};

static int count_hooks(const struct fbt_sink *sink)
{
	return ARRAY_SIZE(hooks) - !sink->cgroup;
}

/* Those to come are fbt_on_new_task's by now. */
static void add_descendants(struct fbt_sink *sink)
{
	struct task_struct *process, *ancestor;

	rcu_read_lock();
	for_each_process(process)
	{
		ancestor = process;
		while (ancestor->pid && !test_bit(ancestor->tgid, sink->processes))
			ancestor = rcu_dereference(ancestor->real_parent);
		if (ancestor->pid)
			set_bit(process->tgid, sink->processes);
	}
	rcu_read_unlock();
}

static void unregister_hooks(struct fbt_sink *sink, int count)
{
	while (count--)
		tracepoint_probe_unregister(*hooks[count].tracepoint, hooks[count].probe, sink);
}

int fbt_tasks_follow(struct fbt_sink *sink)
{
	int i;

	/* These do nothing but stop the build, if a tracepoint's parameters have changed. */
	check_trace_callback_type_sched_switch(fbt_on_switch);
	check_trace_callback_type_sched_waking(fbt_on_waking);
	check_trace_callback_type_task_rename(fbt_on_rename);
	check_trace_callback_type_task_newtask(fbt_on_new_task);
	check_trace_callback_type_sched_process_free(fbt_on_task_free);

	for (i = 0; i < count_hooks(sink); i++) {
		int err = tracepoint_probe_register(*hooks[i].tracepoint, hooks[i].probe, sink);

		if (err) {
			unregister_hooks(sink, i);
			tracepoint_synchronize_unregister();
			return err;
		}
	}
	if (sink->scope == FBTRACE_SCOPE_FAMILIES)
		add_descendants(sink);
	return 0;
}

void fbt_tasks_unfollow(struct fbt_sink *sink)
{
	unregister_hooks(sink, count_hooks(sink));
	tracepoint_synchronize_unregister();
}
