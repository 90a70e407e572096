/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's rethook, in each of its forms. Without it, no hook is ever set. */
#ifndef FBT_COMPAT_RETHOOK_H
#define FBT_COMPAT_RETHOOK_H

#include <linux/sched.h>
#include <linux/slab.h>

#include "compat/unexported.h"

#ifdef FBT_HAVE_RETHOOK_HANDLER_ADDRESS
#define FBT_RETHOOK_HANDLER(fn, node, regs) \
	void fn(struct rethook_node *node, void *data, unsigned long ret_addr, struct pt_regs *regs)
#else
#define FBT_RETHOOK_HANDLER(fn, node, regs) \
	void fn(struct rethook_node *node, void *data, struct pt_regs *regs)
#endif

#ifdef CONFIG_RETHOOK

#define fbt_take_rethook kernel_call(rethook_try_get)
#define fbt_set_rethook kernel_call(rethook_hook)
#define fbt_free_rethooks kernel_call(rethook_free)
#define fbt_innermost_rethook() (current->rethooks.first)

/* Its handler is not called from here on. */
#define fbt_stop_rethooks(hook) WRITE_ONCE((hook)->handler, NULL)

/* Returns a rethook with @count nodes of @size bytes, or NULL. */
static inline struct rethook *fbt_alloc_rethooks(rethook_handler_t handler, int size, int count)
{
#ifndef FBT_HAVE_RETHOOK_POOL
	struct rethook *hook = kernel_call(rethook_alloc)(NULL, handler);

	while (hook && count--) {
		struct rethook_node *node = kzalloc(size, GFP_KERNEL);

		if (!node) {
			kernel_call(rethook_free)(hook);
			return NULL;
		}
		kernel_call(rethook_add_node)(hook, node);
	}
	return hook;
#else
	struct rethook *hook;

	/* Before 6.12 the pool is contiguous. A hook too few costs only a `missed` record. */
	do
		hook = kernel_call(rethook_alloc)(NULL, handler, size, count);
	while (hook == ERR_PTR(-ENOMEM) && (count /= 2));
	return IS_ERR(hook) ? NULL : hook;
#endif
}

#else

struct rethook_node {
	struct llist_node llist;
	struct rethook *rethook;
	unsigned long frame;
};

#define fbt_alloc_rethooks(handler, size, count) ((void)(count), NULL)
#define fbt_take_rethook(hook) NULL
#define fbt_set_rethook(node, regs, mcount) ((void)(regs))
#define fbt_free_rethooks(hook) ((void)(hook))
#define fbt_stop_rethooks(hook) ((void)(hook))
#define fbt_innermost_rethook() ((struct llist_node *)NULL)

#endif

#endif
