// SPDX-License-Identifier: GPL-2.0
#include "fire/clauses.h"
#include "fire/process.h"
#include "fire/scope.h"
#include "fire/stream.h"
#include "fire/tasks.h"
#include "fire/verdict.h"

/* Chosen tasks are watched throughout, so that their times add up to their lives. */
static bool is_watched(const struct fbt_sink *sink, const struct task_struct *task)
{
	if (!sink->watched || !task->pid || READ_ONCE(sink->exit_status) >= 0)
		return false;
	return test_bit(task->pid, sink->watched) ||
	       ((sink->watches_all || (sink->processes && !sink->has_roots)) &&
		fbt_in_scope(sink, task, 0));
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

/* The current task leaves. */
static void note_run(struct fbt_cpu *cpu, u64 now)
{
	struct fbt_runs *runs = &cpu->runs;
	struct fbtrace_run *run = &runs->latest[runs->count++ % FBT_RUNS];

	fbt_describe_current(cpu->sink, &run->task, 0);
	run->began = runs->last_switch;
	run->ended = now;
	/* Nobody waits for a CPU that has been idle. */
	if (!current->pid)
		runs->count = 0;
}

static void write_runs(struct fbt_cpu *cpu, u64 now)
{
	struct fbt_runs *runs = &cpu->runs;
	unsigned int i = runs->count > FBT_RUNS ? runs->count - FBT_RUNS : 0;

	for (; i < runs->count; i++) {
		struct fbtrace_run *run = &runs->latest[i % FBT_RUNS];

		run->began = now - run->began ?: 1;
		run->ended = now - run->ended;
		write_scheduling(cpu->sink, FBTRACE_REC_RUN, run, FBT_WORDS(*run));
	}
	runs->count = 0;
}

/* The task that it takes the place of may never come back to this CPU. */
static void write_successor(struct fbt_sink *sink, const struct task_struct *next)
{
	struct fbtrace_run run = {};

	fbt_describe_other(sink, &run.task, next);
	write_scheduling(sink, FBTRACE_REC_RUN, &run, FBT_WORDS(run));
}

static void record_switch(struct fbt_cpu *cpu, const struct task_struct *next,
			  enum fbtrace_task_state state, bool is_dead)
{
	struct fbt_sink *sink = cpu->sink;
	bool was_watched = is_watched(sink, current), will_be = is_watched(sink, next);
	bool switches_out = was_watched && !is_dead;
	u64 now = fbt_clock_read(&sink->clock);
	struct fbt_runs *runs = &cpu->runs;

	if (!switches_out || !runs->has_switched_in)
		note_run(cpu, now);
	/* The reader must hear the end of whatever it has heard begin. */
	if (was_watched || will_be || runs->has_switched_in || runs->successors)
		write_runs(cpu, now);
	if (switches_out)
		write_switch(sink, FBTRACE_REC_SWITCH_OUT, current, state);

	if (will_be || !next->pid)
		runs->successors = 0;
	else if (switches_out && state == FBTRACE_TASK_RUNNABLE)
		runs->successors = FBT_RUNS;
	else if (runs->successors)
		runs->successors--;
	if (will_be)
		write_switch(sink, FBTRACE_REC_SWITCH_IN, next, FBTRACE_TASK_RUNNABLE);
	else if (runs->successors)
		write_successor(sink, next);
	runs->has_switched_in = will_be;
	runs->last_switch = now;
}

static void record_if_slow(struct fbt_firing *firing, const struct fbt_frame *frame)
{
	struct fbtrace_field *sample = fbt_firing_sample_room(firing);
	struct fbt_record record = { .tag = FBTRACE_TAG(frame->facts.site, 1), .is_open = true };
	const struct fbt_sink *sink = firing->cpu->sink;

	if (!(frame->cell.stamp & 1) ||
	    fbt_frame_age(frame, &sink->clock, firing->time) < sink->stores->slower_than ||
	    !fbt_describe_open_call(frame, frame, firing->machine, &sample))
		return;
	record.fields = firing->machine->output;
	record.field_words = firing->machine->length;
	record.sample = sample;
	fbt_stream_write(firing->cpu, firing->time, &record, 0, false);
	fbt_drop_verdict(firing->cpu);
}

/* The current task leaves the CPU for good, so the calls that it is in have had their time. */
static void close_calls(struct fbt_cpu *cpu)
{
	struct fbt_firing firing = { .cpu = cpu, .event = &(struct fbt_event){} };
	const struct fbt_sink *sink = cpu->sink;
	struct fbt_thread *thread = fbt_sink_is_on(sink) ? fbt_thread_of(sink, current, 0) : NULL;

	if (!thread || !fbt_firing_begin(&firing))
		return;
	firing.time = fbt_clock_read(&sink->clock);
	for (; thread->frames; fbt_frame_pop(fbt_sink_threads(sink), fbt_stock_of(cpu, 0), thread))
		record_if_slow(&firing, thread->frames);
	fbt_firing_end(&firing);
}

/* @next has been away, or is a new task at an old address. */
FBT_SWITCH_CALLBACK(fbt_on_switch, data, preempt, prev, next)
{
	unsigned int state = fbt_state_at_switch(prev);
	struct fbt_cpu *cpu = raw_cpu_ptr(((struct fbt_sink *)data)->cpus);
	int lane;
	u32 guard;

	if (cpu->task == next)
		fbt_drop_verdict(cpu);
	for (lane = 0; lane < FBTRACE_LANES; lane++) {
		if (cpu->streams[lane].task == next)
			WRITE_ONCE(cpu->streams[lane].task, NULL);
	}
	cpu->renaming = false;
	fbt_set_gate(data, next);

	if (fbt_is_own_call(fbt_context()))
		return;
	guard = fbt_guard_enter();
	if (READ_ONCE(cpu->sink->alert_due))
		fbt_alert_reader(cpu);
	if (unlikely(smp_load_acquire(&cpu->sink->stores->times_tasks)))
		fbt_task_leaves_cpu(cpu, prev);
	if (state == TASK_DEAD)
		close_calls(cpu);
	if (cpu->sink->watched && smp_load_acquire(&cpu->sink->live))
		record_switch(cpu, next, state_of(prev, preempt, state), state == TASK_DEAD);
	fbt_guard_exit(guard);
}

/* Unlike sched_wakeup, this always runs in the waker. */
void fbt_on_waking(void *data, struct task_struct *task)
{
	struct fbtrace_wake wake __aligned(8) = { .key = task->pid };
	u32 context = fbt_context(), guard;
	unsigned long flags;

	if (task == current || !is_watched(data, task) || context & NMI_MASK)
		return;
	raw_local_irq_save(flags);
	if (!fbt_is_own_call(context)) {
		guard = fbt_guard_enter();
		fbt_describe_current(data, &wake.waker, context);
		write_scheduling(data, FBTRACE_REC_WAKE, &wake, FBT_WORDS(wake));
		fbt_guard_exit(guard);
	}
	raw_local_irq_restore(flags);
}

/* Runs before the name changes. Another thread's new name shows at its next switch. */
void fbt_on_rename(void *data, struct task_struct *task, const char *name)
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
	fbt_drop_verdict(cpu);
	fbt_set_gate(sink, task); /* a command gets its name as it begins */
	raw_local_irq_restore(flags);
}

void fbt_on_new_task(void *data, struct task_struct *task, fbt_clone_flags_t clone_flags)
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
	inherits = current->tgid == sink->recorder ?
			   sink->scope == FBTRACE_SCOPE_CHILDREN :
			   sink->scope != FBTRACE_SCOPE_PROCESSES &&
				   test_bit(current->tgid, sink->processes);
	/* Clearing matters too: the number may have been a traced process's. */
	assign_bit(task->tgid, sink->processes, inherits);
	/* The start may have added the parent and this child meanwhile. */
	smp_mb__after_atomic();
	if (sink->scope == FBTRACE_SCOPE_FAMILIES && current->tgid != sink->recorder &&
	    test_bit(current->tgid, sink->processes))
		set_bit(task->tgid, sink->processes);
}

void fbt_on_move(void *data, struct cgroup *to, const char *path, struct task_struct *task,
		 bool with_threads)
{
	const struct fbt_sink *sink = data;
	unsigned long flags;
	int cpu;

	for_each_possible_cpu(cpu)
		fbt_drop_verdict(per_cpu_ptr(sink->cpus, cpu));
	flags = fbt_interrupts_off();
	fbt_set_gate(sink, current);
	fbt_interrupts_restore(flags);
}

static void give_up_thread(struct fbt_cpu *cpu, const struct task_struct *task, u32 context)
{
	fbt_thread_release(fbt_sink_threads(cpu->sink), fbt_stock_of(cpu, 0),
			   fbt_thread_of(cpu->sink, task, context));
}

/* Not an event, so a full ring drops it uncounted: the task's calls just stay open longer. */
static void forget_task(struct fbt_sink *sink, struct task_struct *task)
{
	struct fbt_cpu *cpu = raw_cpu_ptr(sink->cpus);
	u64 key = task->pid;

	if (!smp_load_acquire(&sink->live))
		return;
	if (smp_load_acquire(&sink->stores->variables))
		fbt_variables_forget_task(sink->stores->variables, (unsigned long)task);
	/* After exit(), its open calls are still to be read. */
	if (fbt_sink_is_on(sink)) {
		give_up_thread(cpu, task, 0);
		give_up_thread(cpu, task, NMI_OFFSET);
	}
	if (sink->processes ? !test_bit(task->tgid, sink->processes) :
			      fbt_is_recorder(sink, task->tgid))
		return;
	fbt_drop_verdict(cpu);
	fbt_stream_write_aside(cpu, FBTRACE_REC_EXIT, &key, 1);
}

void fbt_on_task_free(void *data, struct task_struct *task)
{
	unsigned long flags;
	u32 guard;

	raw_local_irq_save(flags);
	if (!fbt_is_own_call(fbt_context())) {
		guard = fbt_guard_enter();
		forget_task(data, task);
		fbt_guard_exit(guard);
	}
	raw_local_irq_restore(flags);
}
