/* SPDX-License-Identifier: GPL-2.0 */
/* Seeing a return that happens in another function, after a tail call. */
#ifndef FBT_FIRE_HOOK_H
#define FBT_FIRE_HOOK_H

#include <linux/cpumask.h>

#include <fbtrace/ring.h>

#include "compat/compat.h"
#include "fire/site.h"

/* The site may be freed while the task sleeps, so it is found again by address. */
struct fbt_hook {
	struct rethook_node node;
	unsigned long exit;
	unsigned long generation;
};

/* A pool is not safe against an NMI that lands inside it, so NMIs have their own. */
extern struct rethook *fbt_hook_pools[FBTRACE_LANES];

/* Returns false if the pool is empty, or the kernel allows no hook here. */
static __always_inline bool fbt_hook_in(enum fbtrace_lane lane, const struct fbt_site *exit,
					unsigned long *sp)
{
	struct pt_regs regs __uninitialized; /* x86 reads only the stack pointer */
	struct rethook_node *node;
	struct fbt_hook *hook;

	/* The call that suspends never returns, and its hook would be taken for its caller's. */
	if (unlikely(system_state == SYSTEM_SUSPEND))
		return false;
	/* rethook needs RCU, which does not cover all of a CPU's way up or down. */
	if (unlikely(!cpu_online(raw_smp_processor_id())))
		return false;
	node = fbt_take_rethook(fbt_hook_pools[lane]);
	if (unlikely(!node))
		return false;
	hook = container_of(node, struct fbt_hook, node);
	hook->exit = exit->addr;
	hook->generation = READ_ONCE(exit->boundary->generation);
	regs.sp = (unsigned long)sp;
	fbt_set_rethook(node, &regs, true);
	return true;
}

FBT_RETHOOK_HANDLER(fbt_on_hooked_return, node, regs);

/* Arranges to see the return of a call that will leave through @exit. */
void fbt_hook_return(const struct fbt_site *exit, unsigned long *sp, u32 context);
/* Tells the hook that was set on entry which exit the call has taken. */
void fbt_hook_rename(const struct fbt_site *exit, unsigned long *sp, u32 context);

#endif
