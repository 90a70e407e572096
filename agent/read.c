// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "agent/ask.h"
#include "agent/read.h"
#include "agent/system.h"
#include "agent/thread.h"

#define PAGE_SIZE 4096

static bool is_within(u64 addr, u64 size, const void *start, const void *end)
{
	return addr >= (u64)start && addr < (u64)end && size <= (u64)end - addr;
}

/* Our own memory, and the stack from our frame to the end of the page that the site's begins in. */
static bool is_sure(const struct regs *regs, u64 addr, u64 size)
{
	return is_within(addr, size, &image, image.private_end) ||
	       is_within(addr, size, image.shared, image.shared_end) ||
	       is_within(addr, size, regs, (void *)(((site_sp(regs) - 1) | (PAGE_SIZE - 1)) + 1));
}

static u64 read_by_tool(struct thread *thread, u8 *to, u64 addr, u64 size)
{
	u64 done = 0;
	s64 piece;

	do {
		piece = ask(thread, AGENT_ASK_READ, addr + done,
			    size - done < AGENT_READ_SIZE ? size - done : AGENT_READ_SIZE,
			    to + done);
		done += piece > 0 ? piece : 0;
	} while (piece == AGENT_READ_SIZE && done < size);
	return done;
}

u64 read_some(struct thread *thread, const struct regs *regs, void *to, u64 addr, u64 size)
{
	const u64 local[] = { (u64)to, size }, remote[] = { addr, size };
	long result;

	if (is_sure(regs, addr, size)) {
		__builtin_memmove(to, (const void *)addr, size);
		return size;
	}
	if (addr < PAGE_SIZE)
		return 0;
	result = system_call(__NR_process_vm_readv, thread->own_tid, (long)local, 1, (long)remote,
			     1);
	if (result >= 0 || result == -EFAULT)
		return result > 0 ? result : 0;
	return read_by_tool(thread, to, addr, size);
}

/* Programs read a word at a time, and mostly from a few places. */
bool fbt_firing_read(void *to, u64 addr, unsigned int size)
{
	struct thread *thread = thread_at(current_seat());
	u64 start = addr & -(u64)AGENT_CACHE_SIZE;
	struct workspace *workspace = thread ? current_workspace(thread) : NULL;

	if (!workspace)
		return false;
	if (addr - start + size > AGENT_CACHE_SIZE || is_sure(workspace->regs, addr, size))
		return read_all(thread, workspace->regs, to, addr, size);
	if (workspace->cached != start + 1) {
		workspace->cached = 0;
		if (!read_all(thread, workspace->regs, workspace->cache, start, AGENT_CACHE_SIZE))
			return false;
		workspace->cached = start + 1;
	}
	__builtin_memcpy(to, workspace->cache + (addr - start), size);
	return true;
}
