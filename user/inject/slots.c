// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <unistd.h>

#include "inject/proc.h"
#include "inject/slots.h"

enum proof slot_prove(const struct arena *arena, u32 index, int memory)
{
	u32 serial = READ_ONCE(arena->shared->slots[index].serial);
	u64 secret;

	if (memory < 0)
		return errno == EACCES || errno == EPERM ? PROOF_DENIED : PROOF_NO;
	return memory_read(memory, arena_thread(arena, index) + AGENT_SECRET_OFFSET, &secret,
			   sizeof(secret)) &&
			       secret == (arena->image->cookie ^ serial) ?
		       PROOF_YES :
		       PROOF_NO;
}

static bool may_be_ours(const struct arena *arena, u32 index, pid_t tid)
{
	int memory = proc_memory(tid);
	enum proof proof = slot_prove(arena, index, memory);

	if (memory >= 0)
		close(memory);
	return proof != PROOF_NO;
}

static bool search_process(const struct arena *arena, u32 index, pid_t pid, u32 inner_tid, u32 *tid)
{
	struct pids threads = proc_list(pid);
	struct proc_status status;

	*tid = 0;
	for (size_t i = threads.list.count; i-- && !*tid;) {
		if (proc_status(threads.list.items[i], &status) && status.inner_tid == inner_tid &&
		    may_be_ours(arena, index, threads.list.items[i]))
			*tid = threads.list.items[i];
	}
	free(threads.list.items);
	return *tid;
}

/* The newest first. */
static bool search_all(const struct arena *arena, u32 index, u32 *pid, u32 *tid)
{
	struct pids processes = proc_list(0);
	u32 inner_pid = *pid, inner_tid = *tid;
	struct proc_status status;
	bool found = false;

	for (size_t i = processes.list.count; i-- && !found;) {
		*pid = processes.list.items[i];
		found = proc_status((pid_t)*pid, &status) && status.inner_pid == inner_pid &&
			search_process(arena, index, (pid_t)*pid, inner_tid, tid);
	}
	free(processes.list.items);
	if (!found) {
		*pid = inner_pid;
		*tid = inner_tid;
	}
	return found;
}

bool slot_find_thread(const struct arena *arena, u32 index, u32 *pid, u32 *tid)
{
	struct agent_slot *slot = &arena->shared->slots[index];

	*tid = smp_load_acquire(&slot->outer_tid);
	*pid = READ_ONCE(slot->outer_pid);
	if (*tid)
		return true;
	*tid = smp_load_acquire(&slot->tid);
	*pid = READ_ONCE(slot->pid);
	if (!(READ_ONCE(slot->flags) & AGENT_FOREIGN))
		return true;
	if (!search_all(arena, index, pid, tid))
		return false;
	WRITE_ONCE(slot->outer_pid, *pid);
	smp_store_release(&slot->outer_tid, *tid);
	return true;
}
