// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <signal.h>

#include "base/units.h"
#include "drain/threads.h"
#include "inject/proc.h"
#include "inject/slots.h"

/* In ticks, for a thread to say who it is. Only a vfork under a filter takes longer. */
#define PATIENCE (1ULL << 29)
#define NAME_INTERVAL (100 * NSEC_PER_MSEC)
/* For one that never said. */
#define MADE_UP_TID (1U << 22)

static struct agent_slot *slot_of(const struct user_threads *threads,
				  const struct user_thread *thread)
{
	return &threads->arena->shared->slots[thread->index];
}

static bool is_running(pid_t tid)
{
	return !kill(tid, 0) || errno != ESRCH;
}

static bool has_gone(const struct user_threads *threads, const struct user_thread *thread)
{
	u32 flags = READ_ONCE(slot_of(threads, thread)->flags), pid, tid;

	if (flags & AGENT_STILLBORN)
		return true;
	if (!thread->process || !READ_ONCE(slot_of(threads, thread)->tid))
		return false;
	tid = thread->strand.speaker.task.tid;
	if (tid >= MADE_UP_TID && !slot_find_thread(threads->arena, thread->index, &pid, &tid))
		return true;
	return !is_running((pid_t)tid);
}

/* Another thread, or another process, may have given it its name through /proc. */
static void check_name(struct user_threads *threads, struct user_thread *thread)
{
	struct fbtrace_task *task = &thread->strand.speaker.task;
	char *comm = slot_of(threads, thread)->comm, name[sizeof(task->comm)];

	memcpy(name, comm, sizeof(name));
	if (thread->has_spoken && !thread->has_gone &&
	    monotonic_ns() >= thread->named_at + NAME_INTERVAL &&
	    !memcmp(name, task->comm, sizeof(name)) && proc_comm((pid_t)task->tid, name)) {
		thread->named_at = monotonic_ns();
		thread->has_spoken = false;
		if (memcmp(name, task->comm, sizeof(name)) != 0 &&
		    thread->strand.speaker.task.tid != thread->process->pid)
			memcpy(comm, name, sizeof(name));
		memcpy(name, comm, sizeof(name));
	}
	name[sizeof(name) - 1] = '\0';
	if (!memcmp(name, task->comm, sizeof(name)))
		return;
	memcpy(task->comm, name, sizeof(name));
	strand_renew(threads->pairing, &thread->strand);
}

void threads_check(struct user_threads *threads)
{
	vec_for_each(entry, &threads->all)
		(*entry)->has_gone = (*entry)->has_gone || has_gone(threads, *entry);
}

static struct user_process *process_for(struct user_threads *threads,
					const struct user_thread *thread, u32 pid)
{
	struct user_process *process = map_get(&threads->processes, pid);

	if (process && !(thread->flags & (AGENT_NEW_PROCESS | AGENT_NEW_IMAGE)))
		return process;
	vec_for_each(entry, &threads->all) {
		if (process && (*entry)->process == process)
			(*entry)->has_gone = (*entry)->by_exec = true;
	}
	process = xzalloc(sizeof(*process));
	process->pid = pid;
	map_set(&threads->processes, pid, process);
	return process;
}

static void name_thread(struct user_threads *threads, struct user_thread *thread)
{
	const struct agent_slot *slot = slot_of(threads, thread);
	const struct user_thread *parent = threads->by_slot[READ_ONCE(slot->parent) % AGENT_SLOTS];
	struct fbtrace_task task = {};

	thread->has_gone |= READ_ONCE(slot->tid) &&
			    !slot_find_thread(threads->arena, thread->index, &task.pid, &task.tid);
	task.tid = task.tid && task.tid < MADE_UP_TID ? task.tid : MADE_UP_TID + thread->index;
	if (parent && parent->process && !(thread->flags & (AGENT_NEW_PROCESS | AGENT_NEW_IMAGE)))
		task.pid = parent->process->pid;
	task.pid = task.pid ?: task.tid;
	thread->process = process_for(threads, thread, task.pid);
	thread->process->nr_threads++;
	thread->strand.signal_stack = slot->signal_stack;
	thread->named_at = monotonic_ns();
	strand_begin(threads->pairing, &thread->strand, task, &thread->process->parked);
	if (thread->flags & AGENT_NEW_PROCESS && parent && parent->process)
		*vec_add(&threads->forks) =
			(struct task_event){ TASK_FORK,
					     pairing_time(threads->pairing, thread->born), task.pid,
					     parent->process->pid };
}

static void add_new(struct user_threads *threads, u64 ticks)
{
	const struct agent_shared *shared = threads->arena->shared;

	for (u32 word = 0; word < AGENT_SLOTS / 64; word++) {
		for (u64 taken = ~READ_ONCE(shared->free_slots[word]); taken; taken &= taken - 1) {
			u32 index = word * 64 + __builtin_ctzll(taken);
			const struct agent_slot *slot = &shared->slots[index];
			struct user_thread *thread;

			if (threads->by_slot[index] || !smp_load_acquire(&slot->serial) ||
			    slot->born > ticks)
				continue;
			thread = xzalloc(sizeof(*thread));
			*thread = (struct user_thread){ .index = index,
							.serial = slot->serial,
							.flags = slot->flags,
							.born = slot->born };
			threads->counts.has_left_out |= threads->arena->image->counts &&
							index >= AGENT_COUNTING_SLOTS;
			*vec_add(&threads->all) = threads->by_slot[index] = thread;
		}
	}
}

static int by_birth(const void *a, const void *b)
{
	u64 x = (*(struct user_thread *const *)a)->born,
	    y = (*(struct user_thread *const *)b)->born;

	return (x > y) - (x < y);
}

/* Only under a filter can one have records before it has a name. */
u64 threads_discover(struct user_threads *threads, u64 ticks, bool is_last)
{
	size_t known = threads->all.count;
	u64 until = ticks;

	add_new(threads, ticks);
	if (threads->all.count > known)
		qsort(threads->all.items + known, threads->all.count - known,
		      sizeof(struct user_thread *), by_birth);
	vec_for_each(entry, &threads->all) {
		struct user_thread *thread = *entry;

		if (!thread->process && !thread->has_gone) {
			if (smp_load_acquire(&slot_of(threads, thread)->tid) ||
			    (thread->nr_blocks && (is_last || ticks - thread->born > PATIENCE)))
				name_thread(threads, thread);
			else if (READ_ONCE(threads->arena->shared->has_spinners) && !is_last &&
				 ticks - thread->born <= PATIENCE && thread->born < until)
				until = thread->born;
		}
		if (thread->process)
			check_name(threads, thread);
	}
	return until;
}

u64 threads_check_count(struct user_threads *threads, u64 count, u64 ticks)
{
	threads->has_garbage |= count > ticks;
	return count > ticks ? 0 : count;
}

void thread_take_loss(struct user_threads *threads, struct user_thread *thread, u32 cpu,
		      struct fbtrace_gap all, u64 now)
{
	if (threads_check_count(threads, all.count, now) <= thread->lost)
		return;
	pairing_take_loss(threads->pairing, &thread->strand, cpu,
			  (struct fbtrace_gap){ all.count - thread->lost,
						all.first > thread->born && all.first < now ?
							all.first :
							thread->born,
						all.last < now ? all.last : now });
	thread->lost = all.count;
}

static void take_last_loss(struct user_threads *threads, struct user_thread *thread, u64 now)
{
	if (thread->process)
		thread_take_loss(threads, thread, thread->strand.speaker.cpu,
				 slot_of(threads, thread)->lost, now);
}

static void end_thread(struct user_threads *threads, struct user_thread *thread)
{
	struct user_process *process = thread->process;

	threads->by_slot[thread->index] = NULL;
	if (process)
		strand_end(threads->pairing, &thread->strand, thread->by_exec);
	if (process && !--process->nr_threads) {
		contexts_end(threads->pairing, &thread->strand, &process->parked);
		if (map_get(&threads->processes, process->pid) == process) {
			map_remove(&threads->processes, process->pid);
			*vec_add(&threads->forks) =
				(struct task_event){ TASK_EXIT, thread->strand.speaker.time,
						     process->pid };
		}
		free(process);
	}
	free(thread);
}

/* Its parent may yet come back from the clone, and look there. */
static bool is_wanted(const struct user_threads *threads, const struct agent_slot *slot)
{
	const struct user_thread *parent = threads->by_slot[READ_ONCE(slot->parent) % AGENT_SLOTS];

	return !(READ_ONCE(slot->flags) & AGENT_ANNOUNCED) && parent && !parent->has_gone;
}

void threads_reap(struct user_threads *threads, u64 now)
{
	size_t kept = 0;

	vec_for_each(entry, &threads->all) {
		struct user_thread *thread = *entry;
		struct agent_slot *slot = slot_of(threads, thread);

		if (!thread->has_gone || thread->nr_blocks || is_wanted(threads, slot)) {
			threads->all.items[kept++] = thread;
			continue;
		}
		take_last_loss(threads, thread, now);
		counts_clear_targets(&threads->counts, thread->index);
		memset(slot, 0, offsetof(struct agent_slot, tables));
		agent_set_bit(threads->arena->shared->free_slots, thread->index);
		end_thread(threads, thread);
	}
	threads->all.count = kept;
}

void threads_take_losses(struct user_threads *threads, u64 now)
{
	vec_for_each(thread, &threads->all)
		take_last_loss(threads, *thread, now);
}

/* Their calls stay open to the end of the trace. */
void threads_free(struct user_threads *threads)
{
	vec_for_each(thread, &threads->all) {
		(*thread)->strand.speaker.time = 0;
		(*thread)->by_exec = false;
		end_thread(threads, *thread);
	}
	free(threads->all.items);
	free(threads->forks.items);
	counts_free(&threads->counts);
	map_free(&threads->processes);
}
