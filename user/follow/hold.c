// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/map.h"
#include "base/units.h"
#include "follow/hold.h"
#include "inject/force.h"
#include "inject/proc.h"

/* A signal frame has the stack and instruction pointers, the flags, and then these selectors. */
#define SELECTORS 0x002b000000000033ULL
#define SCANNED_WORDS 32768
#define MAX_STACKS 4

/* A new thread can come only from one that still runs, so this ends. */
static int seize_new_threads(struct hold *hold, struct map *known)
{
	struct pids tids = proc_list(hold->pid);
	struct proc_status status;
	int error = 0;

	vec_for_each(tid, &tids.list) {
		if (error || map_get(known, *tid))
			continue;
		map_set(known, *tid, hold);
		error = tracee_seize(*tid);
		if (!error) {
			tracee_interrupt(*tid);
			*vec_add(&hold->threads) = (struct tracee){ *tid };
		} else if (!proc_status(*tid, &status) || strchr("ZX", status.state)) {
			error = 0;
		}
	}
	free(tids.list.items);
	return error;
}

static int await_threads(struct hold *hold, size_t first)
{
	size_t kept = first;
	int error = 0;

	for (size_t i = first; i < hold->threads.count; i++) {
		enum stop stop = tracee_await(&hold->threads.items[i]);

		if (stop == STOP_HELD)
			hold->threads.items[kept++] = hold->threads.items[i];
		else if (stop != STOP_GONE)
			error = stop == STOP_EXEC ? EAGAIN : ETIMEDOUT;
	}
	hold->threads.count = kept;
	return error;
}

/* A frame on a signal stack leads on to the thread's own. */
static void find_signal_frames(struct hold *hold, u64 sp, u64 *words)
{
	for (int stacks = 0; sp && stacks < MAX_STACKS; stacks++) {
		const struct region *stack = maps_find(&hold->maps, sp &= -sizeof(u64));
		size_t count = stack ? (stack->code.end - sp) / sizeof(u64) : 0;
		u64 start = sp;

		count = count < SCANNED_WORDS ? count : SCANNED_WORDS;
		count = memory_read(hold->memory, start, words, count * sizeof(u64)) ? count : 0;
		sp = 0;
		for (size_t i = 3; i < count; i++) {
			if (words[i] != SELECTORS)
				continue;
			*vec_add(&hold->interrupted) = start + (i - 2) * sizeof(u64);
			if (words[i - 3] - start >= count * sizeof(u64))
				sp = words[i - 3];
		}
	}
}

int hold_begin(struct hold *hold, pid_t pid)
{
	struct map known = {};
	size_t before;
	u64 *words;
	int error;

	*hold = (struct hold){ pid, -1, .since = monotonic_ns() };
	do {
		size_t first = hold->threads.count;

		before = known.count;
		error = seize_new_threads(hold, &known);
		error = await_threads(hold, first) ?: error;
	} while (!error && known.count > before);
	map_free(&known);
	error = error ?: hold->threads.count ? 0 : ESRCH;
	hold->memory = error ? -1 : proc_memory(hold->threads.items->tid);
	if (hold->memory < 0) {
		error = error ?: errno;
		hold_end(hold);
		return error;
	}
	hold->maps = maps_read(hold->threads.items->tid);
	words = xrealloc(NULL, SCANNED_WORDS, sizeof(u64));
	vec_for_each(thread, &hold->threads)
		find_signal_frames(hold, thread->regs.rsp, words);
	free(words);
	return 0;
}

u64 hold_end(struct hold *hold)
{
	vec_for_each(thread, &hold->threads)
		tracee_release(thread);
	if (hold->memory >= 0)
		close(hold->memory);
	maps_free(&hold->maps);
	free(hold->threads.items);
	free(hold->interrupted.items);
	return monotonic_ns() - hold->since;
}

void hold_visit_places(struct hold *hold, u64 (*visit)(void *data, u64 addr), void *data)
{
	u64 addr, other;

	vec_for_each(thread, &hold->threads) {
		addr = thread->regs.rip;
		thread->regs.rip = visit(data, addr);
		if (thread->regs.rip != addr && !thread->gadget)
			ptrace(PTRACE_SETREGS, thread->tid, 0, &thread->regs);
	}
	vec_for_each(place, &hold->interrupted) {
		if (memory_read(hold->memory, *place, &addr, sizeof(addr)) &&
		    (other = visit(data, addr)) != addr)
			memory_write(hold->memory, *place, &other, sizeof(other));
	}
}

int run_in_helper(int (*work)(void *data, void *result), void *data, void *result, size_t size)
{
	void *shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t helper = shared == MAP_FAILED ? -1 : fork();
	int status = -1;

	if (!helper) {
		become_helper();
		_exit(work(data, shared));
	}
	while (helper > 0 && waitpid(helper, &status, 0) < 0 && errno == EINTR)
		;
	if (shared != MAP_FAILED) {
		memcpy(result, shared, size);
		munmap(shared, size);
	}
	return helper > 0 && WIFEXITED(status) ? WEXITSTATUS(status) : EIO;
}
