// SPDX-License-Identifier: GPL-2.0
/*
 * A tail call leaves no return site to patch, so here alone the return address
 * is replaced, by the kernel's rethook. Its trampoline belongs to the kernel:
 * the unwinder sees through it, and a task may sleep on it past our unloading.
 */
#include <linux/moduleparam.h>

#include "compat/compat.h"
#include "fire/fire.h"
#include "fire/hook.h"

#define MAX_HOOKS (1U << 20)
#define NMI_HOOKS_PER_CPU 16

static unsigned int hooks = 16384;
module_param(hooks, uint, 0444);
MODULE_PARM_DESC(hooks, "How many traced tail calls may be in progress at once");

/* The site may be freed while the task sleeps, so it is found again by address. */
struct hook {
	struct rethook_node node;
	unsigned long exit;
	unsigned long generation;
};

/* A pool is not safe against an NMI that lands inside it, so NMIs have their own. */
static struct rethook *pools[FBTRACE_LANES];

static FBT_RETHOOK_HANDLER(on_return, node, regs)
{
	const struct hook *hook = container_of(node, struct hook, node);
	const u64 results[FBTRACE_MAX_RESULTS] = { regs->ax, regs->dx };
	const struct fbt_site *exit;
	unsigned long flags;

	raw_local_irq_save(flags);
	exit = fbt_site_find(hook->exit);
	if (exit && READ_ONCE(exit->taps->generation) == hook->generation)
		fbt_fire_hooked_return(exit, results, (unsigned long *)node->frame, fbt_context());
	raw_local_irq_restore(flags);
}

/* Returns false if the pool is empty, or the kernel allows no hook here. */
bool fbt_hook_set(const struct fbt_site *exit, unsigned long *sp, u32 context)
{
	struct rethook_node *node;
	struct pt_regs regs __uninitialized; /* x86 reads only the stack pointer */
	struct hook *hook;

	/* An NMI within another shares its pool. */
	if ((context & NMI_MASK) > NMI_OFFSET)
		return false;
	node = kernel_call(rethook_try_get)(pools[fbt_lane_of(context)]);
	if (!node)
		return false;
	hook = container_of(node, struct hook, node);
	hook->exit = exit->addr;
	hook->generation = READ_ONCE(exit->taps->generation);
	regs.sp = (unsigned long)sp;
	kernel_call(rethook_hook)(node, &regs, true);
	return true;
}

/* Tells the hook that was set on entry which exit the call has taken. */
void fbt_hook_rename(const struct fbt_site *exit, unsigned long *sp)
{
	struct rethook_node *node;

	llist_for_each_entry(node, current->rethooks.first, llist) {
		struct hook *hook = container_of(node, struct hook, node);
		bool ours = node->rethook == pools[FBTRACE_LANE_MAIN] ||
			    node->rethook == pools[FBTRACE_LANE_NMI];

		if (node->frame != (unsigned long)sp)
			return;
		if (ours && hook->generation == READ_ONCE(exit->taps->generation)) {
			hook->exit = exit->addr;
			return;
		}
	}
}

/* Must succeed before any return is probed. Callers serialise. */
int fbt_hooks_prepare(void)
{
	const unsigned int counts[FBTRACE_LANES] = {
		[FBTRACE_LANE_MAIN] = clamp(hooks, 1U, MAX_HOOKS),
		[FBTRACE_LANE_NMI] = NMI_HOOKS_PER_CPU * num_present_cpus(),
	};
	int lane;

	for (lane = 0; lane < FBTRACE_LANES; lane++) {
		if (!pools[lane])
			pools[lane] =
				fbt_rethook_alloc(on_return, sizeof(struct hook), counts[lane]);
		if (!pools[lane])
			return -ENOMEM;
	}
	return 0;
}

/*
 * No site fires any more and the last has been drained, so the hooks that
 * remain are sleepers'. They free themselves without calling us.
 */
void fbt_hooks_exit(void)
{
	int lane;

	for (lane = 0; lane < FBTRACE_LANES; lane++) {
		if (pools[lane])
			kernel_call(rethook_stop)(pools[lane]);
	}
	fbt_fire_drain();
	for (lane = 0; lane < FBTRACE_LANES; lane++) {
		if (pools[lane])
			kernel_call(rethook_free)(pools[lane]);
	}
}
