// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <linux/sched.h>

#include "agent/ask.h"
#include "agent/calls.h"
#include "agent/system.h"
#include "agent/thread.h"

#define CHECK_OFFSET(offset, type, member) \
	_Static_assert((offset) == offsetof(struct type, member), #offset)

CHECK_OFFSET(COUNTS_TARGETS, agent_counts, targets);
CHECK_OFFSET(SEAT_COUNTS, seat, counts);
CHECK_OFFSET(SEAT_BUSY, seat, levels[0].busy);
CHECK_OFFSET(SEAT_HEAD, seat, levels[0].head);
CHECK_OFFSET(SEAT_LIMIT, seat, levels[0].limit);
CHECK_OFFSET(SEAT_BLOCK, seat, levels[0].block);
CHECK_OFFSET(SEAT_CPU, seat, levels[0].cpu);
CHECK_OFFSET(PROCESS_ENTRY, agent_process, entry);
CHECK_OFFSET(AGENT_SECRET_OFFSET, thread, secret);

#define MAX_STACK_USE 8192

/* Any seat but a thread's is always busy, which sends its events down the slow path. */
#define CLOSED_SEAT(which, area)                                       \
	{                                                              \
		.counts = (area), .levels[0].busy = 1, .kind = (which) \
	}

/* The tool gives it its counts. */
const struct seat nobody = CLOSED_SEAT(SEAT_NOBODY, NULL);
struct agent_process process __attribute__((section(".bss.first")));
struct fbt_cells call_cells;

/* Counts forks. A thread's memory that is from before one may have been caught in mid-change. */
static u32 generation;
static struct agent_block no_block;

agent_thread_size_fn agent_thread_size;

static u64 workspace_size(bool has_programs)
{
	return sizeof(struct workspace) +
	       (has_programs ? FBTRACE_SCRATCH_SIZE + FBTRACE_MAX_SAMPLE : 0);
}

u64 agent_thread_size(bool has_programs)
{
	return (sizeof(struct thread) + AGENT_LEVELS * workspace_size(has_programs) + 4095) & -4096;
}

struct workspace *workspace_of(struct thread *thread, const struct level *level)
{
	return (void *)((u8 *)(thread + 1) +
			(level - thread->seat.levels) * workspace_size(image.has_programs));
}

static struct thread *thread_numbered(u32 index)
{
	return (struct thread *)(image.threads + index * image.bytes_per_thread);
}

static u32 index_of(const void *within)
{
	return ((const u8 *)within - image.threads) / image.bytes_per_thread;
}

static void settle_in(struct thread *thread)
{
	thread->index = index_of(thread);
	thread->slot = &image.shared->slots[thread->index];
	thread->serial = thread->slot->serial;
	thread->secret = image.cookie ^ thread->serial;
	thread->own_tid = thread->slot->tid;
	thread->signal_stack = thread->slot->signal_stack;
	thread->is_muted = thread->slot->flags & AGENT_MUTED;
	thread->seat.counts =
		agent_counts_of(&image, thread->is_muted ? AGENT_SLOTS : thread->index);
	thread->is_followed = false;
	thread->fs_base = 0;
	for (struct level *level = thread->seat.levels; level < thread->seat.levels + AGENT_LEVELS;
	     level++) {
		struct fbt_stock stock = {};

		if (thread->generation == generation) {
			calls_forget(level);
			stock = level->stock;
		}
		*level = (struct level){ .block = &no_block, .stock = stock };
	}
	thread->generation = generation;
	if (image.variables)
		fbt_variables_forget_task(image.variables, thread->index + 1);
}

/* It is the first of its image, or was running when the tool came. */
static void begin(struct thread *thread)
{
	fbt_fence = image.fence;
	call_cells.pool = &process.pool;
	settle_in(thread);
}

static void learn_ids(struct thread *thread, u32 parents_pid)
{
	struct agent_slot *slot = thread->slot;
	long tid = system_call(__NR_gettid, 0, 0, 0, 0, 0);

	if (tid < 0)
		return;
	if (slot->flags & AGENT_NEW_PROCESS) {
		if (system_call(__NR_getppid, 0, 0, 0, 0, 0) != parents_pid)
			__atomic_fetch_or(&slot->flags, AGENT_FOREIGN, __ATOMIC_SEQ_CST);
		slot->pid = tid;
	}
	thread->own_tid = tid;
	smp_store_release(&slot->tid, tid);
}

static struct thread *parent_of(const struct birth *birth)
{
	const struct seat *seat = birth->parent;

	return seat->kind == SEAT_THREAD ? (struct thread *)seat : NULL;
}

static struct thread *be_born(struct birth *birth)
{
	struct thread *thread = thread_numbered(index_of(birth)), *parent = parent_of(birth);
	bool is_copy = !(birth->flags & CLONE_VM);

	if (is_copy) {
		*image.is_same_process = true;
		generation++;
		system_after_fork();
	}
	settle_in(thread);
	for (int i = 0; is_copy && parent && i < AGENT_LEVELS; i++)
		thread->seat.levels[i].calls = parent->seat.levels[i].calls;
	learn_ids(thread, thread->slot->ppid);
	take_seat(&thread->seat);
	return thread;
}

/* A thread or a process that was made where there is no hook has inherited another's seat. */
static bool is_own_seat(struct thread *thread)
{
	u64 fs_base;

	asm volatile("rdfsbase %0" : "=r"(fs_base));
	if (unlikely(!thread->slot))
		begin(thread);
	thread->fs_base = thread->fs_base ?: fs_base;
	return *image.is_same_process && thread->fs_base == fs_base;
}

struct thread *thread_at(struct seat *seat)
{
	struct thread *thread = (struct thread *)seat;
	struct birth *birth = (struct birth *)seat;

	if (likely(seat->kind == SEAT_THREAD && is_own_seat(thread)))
		return thread;
	if (seat->kind == SEAT_THREAD)
		take_seat(&nobody);
	if (seat->kind != SEAT_BIRTH)
		return NULL;

	/* A signal has come between the hooks. Of two threads, it could be either's. */
	if (!*image.is_same_process)
		return be_born(birth);
	return (birth->flags & (CLONE_VM | CLONE_VFORK)) == CLONE_VM ? NULL : parent_of(birth);
}

/* A signal handler lies deeper than what it interrupts. A landing further out has left that for good. */
void levels_free_abandoned(struct thread *thread, u64 sp)
{
	for (int i = AGENT_LEVELS; i-- && !thread->has_contexts;) {
		struct level *level = &thread->seat.levels[i];

		if (!level->busy || position_of(thread, level->busy) > position_of(thread, sp))
			continue;
		if (i + 1 < AGENT_LEVELS)
			calls_forget(level + 1);
		WRITE_ONCE(thread->slot->epochs[i], 0);
		level_leave(level);
	}
}

struct level *level_enter(struct thread *thread, u64 sp)
{
	struct level *level = thread->seat.levels;
	for (; level < thread->seat.levels + AGENT_LEVELS; level++) {
		if (likely(!READ_ONCE(level->busy))) {
			WRITE_ONCE(level->busy, sp - AGENT_STUB_FRAME);
			__atomic_signal_fence(__ATOMIC_SEQ_CST);
			return level;
		}
	}
	return NULL;
}

/* A handler may have switched to another context, so this goes by the stack and not by the order. */
struct workspace *current_workspace(struct thread *thread)
{
	u64 sp = (u64)__builtin_frame_address(0);

	for (struct level *level = thread->seat.levels + AGENT_LEVELS;
	     level-- > thread->seat.levels;) {
		if (level->busy - sp < MAX_STACK_USE)
			return workspace_of(thread, level);
	}
	return NULL;
}

static void fill_slot(struct agent_slot *slot, const struct thread *parent, u64 flags)
{
	const struct agent_slot *from = parent->slot;

	__builtin_memcpy(slot->comm, from->comm, sizeof(slot->comm));
	slot->flags = from->flags & (AGENT_FOREIGN | AGENT_MUTED);
	slot->flags |= flags & CLONE_NEWPID ? AGENT_FOREIGN : 0;
	if (!(flags & CLONE_THREAD))
		slot->flags |= AGENT_NEW_PROCESS | (image.mutes_children ? AGENT_MUTED : 0);
	if ((flags & (CLONE_VM | CLONE_VFORK)) != CLONE_VM)
		slot->signal_stack = parent->signal_stack;
	slot->pid = flags & CLONE_THREAD ? from->pid : 0;
	slot->parent = parent->index;
	slot->ppid = flags & (CLONE_THREAD | CLONE_PARENT) ? from->ppid : from->pid;
	slot->uid = from->uid;
	slot->gid = from->gid;
	slot->cgroup = from->cgroup;
	slot->born = read_ticks();
	agent_publish_slot(image.shared, slot);
}

void thread_before_clone(struct seat *seat, const struct regs *regs, u64 flags)
{
	struct thread *parent = thread_at(seat), *child;
	struct birth *birth;
	int index;

	if (!parent)
		return;
	if (!recording_is_on()) {
		take_seat(&nobody);
		return;
	}
	index = agent_claim(image.shared->free_slots, AGENT_SLOTS);
	child = thread_numbered(index < 0 ? 0 : index);
	birth = index < 0 ? &parent->barren : &child->birth;
	*birth = (struct birth){ CLOSED_SEAT(index < 0 ? SEAT_BARREN : SEAT_BIRTH,
					     parent->seat.counts),
				 current_seat(), site_address(regs), site_sp(regs), flags };
	if (index >= 0) {
		child->has_contexts = !(flags & CLONE_VM) && parent->has_contexts;
		fill_slot(&image.shared->slots[index], parent, flags);
	}
	take_seat(&birth->seat);
}

/* Under a filter the child cannot ask who it is, so it is told. */
static void announce(struct agent_slot *slot, s64 result)
{
	if (result > 0 && READ_ONCE(process.is_filtered) && !READ_ONCE(slot->tid)) {
		slot->pid = slot->pid ?: result;
		smp_store_release(&slot->tid, result);
	}
	__atomic_fetch_or(&slot->flags, AGENT_ANNOUNCED | (result < 0 ? AGENT_STILLBORN : 0),
			  __ATOMIC_SEQ_CST);
}

void thread_after_clone(struct seat *seat, const struct regs *regs)
{
	struct birth *birth = (struct birth *)seat;
	s64 result = (s64)regs->gprs[AGENT_RAX];

	if (seat->kind == SEAT_BARREN && !result)
		take_seat(&nobody);
	if ((seat->kind != SEAT_BIRTH && seat->kind != SEAT_BARREN) ||
	    birth->site != site_address(regs))
		return;
	if (!result && seat->kind == SEAT_BIRTH) {
		be_born(birth);
	} else if (result && birth->sp == site_sp(regs)) {
		take_seat(birth->parent);
		if (seat->kind == SEAT_BIRTH)
			announce(&image.shared->slots[index_of(birth)], result);
	}
}
