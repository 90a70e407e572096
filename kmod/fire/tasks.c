// SPDX-License-Identifier: GPL-2.0
/*
 * The fast path knows a task only by its address. These tracepoint probes tell
 * it when that is no longer enough, keep the set of traced processes, and record
 * when the watched tasks leave a CPU, are woken, and come back.
 */
#include "compat/unexported.h"
#include "fire/scope.h"
#include "fire/stream.h"

/* Chosen tasks are watched throughout, so that their times add up to their lives. */
static bool is_watched(const struct fbt_sink *sink, const struct task_struct *task)
{
	if (!sink->watched || !task->pid || READ_ONCE(sink->exit_status) >= 0)
		return false;
	return test_bit(task->pid, sink->watched) ||
	       (sink->processes && !sink->has_roots && fbt_in_scope(sink, task, 0));
}

/* Interrupts are off, inside the guard. */
static void write_scheduling(struct fbt_sink *sink, enum fbtrace_record_id id, const void *data,
			     unsigned int words)
{
	struct fbt_cpu *cpu = raw_cpu_ptr(sink->cpus);

	if (smp_load_acquire(&sink->live) && !fbt_stream_write_aside(cpu, id, data, words))
		fbt_count_fault(cpu, FBTRACE_FAULT_SWITCH_LOST);
}

static void write_switch(struct fbt_sink *sink, enum fbtrace_record_id id,
			 const struct task_struct *task, enum fbtrace_task_state state)
{
	u64 words[FBT_WORDS(struct fbtrace_switch) + FBTRACE_MAX_COUNTERS];
	struct fbtrace_switch *change = (void *)words;

	if (!is_watched(sink, task))
		return;
	change->key = task->pid;
	change->state = state;
	write_scheduling(sink, id, words,
			 FBT_WORDS(*change) +
				 fbt_read_counters(raw_cpu_ptr(sink->cpus), change->counters));
}

static enum fbtrace_task_state state_of(const struct task_struct *task, bool preempt,
					unsigned int state)
{
	/* Before 6.12, @state is not put right when a signal keeps the task from sleeping. */
	if (preempt || state == TASK_RUNNING || task_is_running(task))
		return FBTRACE_TASK_RUNNABLE;
	/* An idle kernel thread is deaf to signals too, but waits for nothing in particular. */
	return (state & TASK_IDLE) == TASK_UNINTERRUPTIBLE ? FBTRACE_TASK_BLOCKED :
							     FBTRACE_TASK_SLEEPING;
}

/* @next has been away, or is a new task at an old address. */
static void on_switch(void *data, bool preempt, struct task_struct *prev, struct task_struct *next,
		      unsigned int prev_state)
{
	struct fbt_cpu *cpu = raw_cpu_ptr(((struct fbt_sink *)data)->cpus);
	int lane;
	u32 guard;

	if (cpu->task == next)
		cpu->task = NULL;
	for (lane = 0; lane < FBTRACE_LANES; lane++) {
		if (cpu->streams[lane].task == next)
			WRITE_ONCE(cpu->streams[lane].task, NULL);
	}
	cpu->renaming = false;
	fbt_sink_set_gate(data, next);

	if (!fbt_guard_enter(fbt_context(), &guard))
		return;
	if (READ_ONCE(cpu->sink->alert_due))
		fbt_alert_reader(cpu);
	if (prev_state == TASK_DEAD)
		fbt_sink_task_dies(data);
	else
		write_switch(data, FBTRACE_REC_SWITCH_OUT, prev,
			     state_of(prev, preempt, prev_state));
	write_switch(data, FBTRACE_REC_SWITCH_IN, next, FBTRACE_TASK_RUNNABLE);
	fbt_guard_exit(guard);
}

/* Unlike sched_wakeup, this always runs in the waker. */
static void on_waking(void *data, struct task_struct *task)
{
	struct fbtrace_wake wake __aligned(8) = { .key = task->pid };
	u32 context = fbt_context(), guard;
	unsigned long flags;

	if (task == current || !is_watched(data, task) || context & NMI_MASK)
		return;
	raw_local_irq_save(flags);
	if (fbt_guard_enter(context, &guard)) {
		fbt_describe_current(data, &wake.waker, context);
		write_scheduling(data, FBTRACE_REC_WAKE, &wake, FBT_WORDS(wake));
		fbt_guard_exit(guard);
	}
	raw_local_irq_restore(flags);
}

/* Runs before the name changes. Another thread's new name shows at its next switch. */
static void on_rename(void *data, struct task_struct *task, const char *name)
{
	struct fbt_sink *sink = data;
	struct fbt_cpu *cpu;
	unsigned long flags;
	int i;

	if (task != current)
		return;
	raw_local_irq_save(flags);
	cpu = raw_cpu_ptr(sink->cpus);
	for (i = 0; i < TASK_COMM_LEN - 1 && name[i]; i++)
		cpu->new_name[i] = name[i];
	cpu->new_name[i] = '\0';
	cpu->renaming = true;
	cpu->task = NULL;
	fbt_sink_set_gate(sink, task); /* a command gets its name as it begins */
	raw_local_irq_restore(flags);
}

static void on_new_task(void *data, struct task_struct *task, unsigned long clone_flags)
{
	struct fbt_sink *sink = data;
	bool inherits;

	if (sink->watched)
		clear_bit(task->pid, sink->watched);
	if (current->tgid == sink->recorder && task->tgid == task->pid)
		WRITE_ONCE(sink->launcher, task->pid);
	else if (task->pid == READ_ONCE(sink->launcher))
		WRITE_ONCE(sink->launcher, -1);
	if (!sink->processes || task->tgid != task->pid)
		return;
	inherits = sink->scope == FBTRACE_SCOPE_CHILDREN &&
		   (current->tgid == sink->recorder || test_bit(current->tgid, sink->processes));
	/* Clearing matters too: the number may have been a traced process's. */
	assign_bit(task->tgid, sink->processes, inherits);
}

static void on_task_free(void *data, struct task_struct *task)
{
	unsigned long flags;
	u32 guard;

	raw_local_irq_save(flags);
	if (fbt_guard_enter(fbt_context(), &guard)) {
		fbt_sink_task_gone(data, task);
		fbt_guard_exit(guard);
	}
	raw_local_irq_restore(flags);
}

static const struct {
	struct tracepoint **tracepoint;
	void *probe;
} hooks[] = {
	{ &fbt_kernel.sched_switch, on_switch }, { &fbt_kernel.sched_waking, on_waking },
	{ &fbt_kernel.task_rename, on_rename },	 { &fbt_kernel.task_newtask, on_new_task },
	{ &fbt_kernel.task_free, on_task_free },
};

static void unregister_hooks(struct fbt_sink *sink, int count)
{
	while (count--)
		tracepoint_probe_unregister(*hooks[count].tracepoint, hooks[count].probe, sink);
}

int fbt_tasks_follow(struct fbt_sink *sink)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(hooks); i++) {
		int err = tracepoint_probe_register(*hooks[i].tracepoint, hooks[i].probe, sink);

		if (err) {
			unregister_hooks(sink, i);
			tracepoint_synchronize_unregister();
			return err;
		}
	}
	return 0;
}

void fbt_tasks_unfollow(struct fbt_sink *sink)
{
	unregister_hooks(sink, ARRAY_SIZE(hooks));
	tracepoint_synchronize_unregister();
}
