// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The agent is what runs inside a traced process. It calls no library, takes no
 * signal, keeps to the general registers and stays on the thread's own stack, of
 * which it needs about a kilobyte. The slow trampoline enters it here.
 */
#include "agent/ask.h"
#include "agent/events.h"
#include "agent/hooks.h"
#include "agent/targets.h"
#include "agent/thread.h"
#include "agent/unwind.h"

void agent_fire(struct regs *regs);

static bool is_recording(void)
{
	return recording_is_on() && !READ_ONCE(image.shared->exit_status);
}

static void visit_thread(struct thread *thread, const struct regs *regs, u32 id)
{
	struct visit visit = { thread, NULL, regs };

	if (id == AGENT_HOOK_LANDING)
		levels_free_abandoned(thread, site_sp(regs));
	visit.level = level_enter(thread, site_sp(regs));
	if (unlikely(!visit.level)) {
		if (id >= FBTRACE_FIRST_SITE && id < AGENT_MAX_SITES)
			count_lost(thread, read_ticks());
		return;
	}
	visit.time = read_ticks();
	visit.workspace = workspace_of(thread, visit.level);
	visit.workspace->regs = regs;
	if (unlikely(regs->tag & AGENT_TARGET))
		count_target(&visit);
	else if (likely(id >= FBTRACE_FIRST_SITE))
		event_at_site(&visit, &image.sites[id]);
	else
		hook_stack(&visit, id);
	level_leave(visit.level);
}

static void tell_kernel(struct regs *regs)
{
	const struct thread *thread = thread_at(current_seat());

	regs->flags &= ~ID_FLAG;
	if (thread && thread_is_in_graph(thread))
		regs->flags |= ID_FLAG;
}

void agent_fire(struct regs *regs)
{
	u32 id = FBTRACE_TAG_ID((u32)regs->tag & ~AGENT_CHAINS);
	struct seat *seat = current_seat();
	struct thread *thread;

	if (id == AGENT_HOOK_LOADER) {
		hook_loader(seat);
	} else if (id == AGENT_HOOK_BEFORE_SYSCALL) {
		hook_before_syscall(seat, regs);
	} else if (id == AGENT_HOOK_PATCHER) {
		hook_leave(thread_at(seat), regs, AGENT_FOR_PATCHER);
	} else if (id == AGENT_HOOK_AFTER_SYSCALL) {
		hook_after_syscall(seat, regs);
	} else if (id == AGENT_HOOK_UNWINDER) {
		hook_unwinder(regs);
	} else if (likely(is_recording())) {
		thread = thread_at(seat);
		if (likely(thread && !thread->is_muted))
			visit_thread(thread, regs, id);
		else if (!thread && id >= FBTRACE_FIRST_SITE && id < AGENT_MAX_SITES)
			fbt_fetch_add(&image.shared->untraced, 1);
	}
	if (unlikely(image.tells_kernel) && id != AGENT_HOOK_BEFORE_SYSCALL)
		tell_kernel(regs);
}
