// SPDX-License-Identifier: GPL-2.0
/*
 * A tail call leaves no return site to patch, so here alone the return address
 * is replaced, by the kernel's rethook. Its trampoline belongs to the kernel:
 * the unwinder sees through it, and a task may sleep on it past our unloading.
 */
#include "fire/hook.h"
#include "fire/fire.h"
#include "fire/scope.h"
#include "fire/ways.h"

struct rethook *fbt_hook_pools[FBTRACE_LANES];

/* The hit was counted when the hook was set. @results is NULL if the return will not be seen. */
static noinline void fire_return(const struct fbt_site *exit, const u64 *results, unsigned long *sp,
				 u32 context)
{
	struct fbt_event event = fbt_return_event(exit, results, (struct fbt_stand){ sp }, context);

	event.fault = results ? FBTRACE_FAULT_NONE : FBTRACE_FAULT_NOT_RUN;
	event.is_counted = true;
	fbt_fire(&exit->boundary->probes[FBTRACE_RETURN], &event);
}

FBT_RETHOOK_HANDLER(fbt_on_hooked_return, node, regs)
{
	const struct fbt_hook *hook = container_of(node, struct fbt_hook, node);
	unsigned long flags = fbt_interrupts_off();
	const struct fbt_site *exit = fbt_site_find(hook->exit);

	if (likely(exit && READ_ONCE(exit->boundary->generation) == hook->generation)) {
		const struct fbt_enabling *sole =
			READ_ONCE(exit->boundary->probes[FBTRACE_RETURN].sole);
		const u64 results[] = { regs->ax, regs->dx };

		if (!fbt_write_plainly(sole, FBTRACE_RETURN, exit->tag_step, results, NULL,
				       fbt_context()))
			fire_return(exit, results, (unsigned long *)node->frame, fbt_context());
	}
	fbt_interrupts_restore(flags);
}

/* Would a return of the current task matter to it? */
static bool wants_return(const struct fbt_enabling *enabling, u32 context)
{
	const struct fbt_cpu *cpu = raw_cpu_ptr(enabling->cpus);

	if (fbt_verdict_said(cpu, admit_in, context) || cpu->sink->handler)
		return true;
	return smp_load_acquire(&cpu->sink->live) && fbt_wants_task(cpu->sink, current, context);
}

void fbt_hook_return(const struct fbt_site *exit, unsigned long *sp, u32 context)
{
	const struct fbt_enabling *enabling;
	bool wanted = false, missed;
	u32 guard;

	if (fbt_is_own_call(context))
		return;
	guard = fbt_guard_enter();
	fbt_for_each_enabling(enabling, &exit->boundary->probes[FBTRACE_RETURN]) {
		this_cpu_inc(*enabling->hits);
		wanted |= wants_return(enabling, context);
	}
	/* An NMI within another shares its pool. */
	missed = wanted && ((context & NMI_MASK) > NMI_OFFSET ||
			    !fbt_hook_in(fbt_lane_of(context), exit, sp));
	fbt_guard_exit(guard);
	if (missed)
		fire_return(exit, NULL, sp, context);
}

void fbt_hook_rename(const struct fbt_site *exit, unsigned long *sp, u32 context)
{
	struct rethook_node *node;

	if (fbt_is_own_call(context))
		return;
	llist_for_each_entry(node, fbt_innermost_rethook(), llist) {
		struct fbt_hook *hook = container_of(node, struct fbt_hook, node);
		bool ours = node->rethook == fbt_hook_pools[FBTRACE_LANE_MAIN] ||
			    node->rethook == fbt_hook_pools[FBTRACE_LANE_NMI];

		if (node->frame != (unsigned long)sp)
			return;
		if (ours && hook->generation == READ_ONCE(exit->boundary->generation)) {
			hook->exit = exit->addr;
			return;
		}
	}
}
