/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's ftrace, in each of its forms. */
#ifndef FBT_COMPAT_FTRACE_H
#define FBT_COMPAT_FTRACE_H

#include <linux/ftrace.h>
#include <linux/version.h>

#ifdef FBT_HAVE_FTRACE_REGS
#define FBT_FTRACE_CALLBACK(fn, ip, regs)                                          \
	void fn(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops, \
		struct ftrace_regs *regs)
#define FBT_FTRACE_ARGUMENTS 0
#else
#define FBT_FTRACE_CALLBACK(fn, ip, regs)                                          \
	void fn(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops, \
		struct pt_regs *regs)
#define FBT_FTRACE_ARGUMENTS FTRACE_OPS_FL_SAVE_REGS
#endif

/* The callback gets the arguments, and guards against recursion by itself. */
#ifdef FBT_HAVE_FTRACE_RECURSION_SAFE
#define FBT_FTRACE_FLAGS (FBT_FTRACE_ARGUMENTS | FTRACE_OPS_FL_RECURSION_SAFE)
#else
#define FBT_FTRACE_FLAGS FBT_FTRACE_ARGUMENTS
#endif

#if defined(FBT_HAVE_FTRACE_DIRECT)
#define fbt_register_direct register_ftrace_direct
#define fbt_unregister_direct(ops, addr) unregister_ftrace_direct(ops, addr, false)
#elif defined(FBT_HAVE_FTRACE_DIRECT_MULTI)
#define fbt_register_direct register_ftrace_direct_multi
#define fbt_unregister_direct unregister_ftrace_direct_multi
#else
#define fbt_register_direct(ops, addr) (-EOPNOTSUPP)
#define fbt_unregister_direct(ops, addr) (-EOPNOTSUPP)
#endif

/* Without this, a livepatch of a function that we call directly would fail to load. */
#ifdef FBT_HAVE_FTRACE_OPS_FUNC
#ifdef FBT_HAVE_FTRACE_OPS_FUNC_IP
static inline int fbt_agree(struct ftrace_ops *ops, unsigned long ip, enum ftrace_ops_cmd command)
#else
static inline int fbt_agree(struct ftrace_ops *ops, enum ftrace_ops_cmd command)
#endif
{
	return 0;
}

#define fbt_share_with_livepatch(ops) ((ops)->ops_func = fbt_agree)
#else
#define fbt_share_with_livepatch(ops) ((void)(ops))
#endif

/*
 * Before 6.8, ftrace leaks its table of direct calls each time that the table
 * grows twice in one registration, and past 8,192 entries it "grows" for every
 * function: arming them all leaks a gigabyte. No header shows the fix, so a kernel
 * that is newer than it says pays with a slower entry.
 */
static inline bool fbt_direct_calls_are_safe(unsigned int adding, unsigned int present)
{
#if defined(FBT_HAVE_FTRACE_OPS_FUNC) && \
	(defined(FBT_HAVE_FTRACE_DIRECT) || defined(FBT_HAVE_FTRACE_DIRECT_MULTI))
	return LINUX_VERSION_CODE >= KERNEL_VERSION(6, 8, 0) || (adding <= 64 && present <= 4096);
#else
	return false;
#endif
}

#ifdef FBT_HAVE_FTRACE_FILTER_IPS
#define FBT_MAX_GROUP UINT_MAX
#else
/* Each address copies the whole filter, so the time goes with the square of a group's size. */
#define FBT_MAX_GROUP 1024U

static inline int ftrace_set_filter_ips(struct ftrace_ops *ops, unsigned long *ips,
					unsigned int count, int remove, int reset)
{
	int err = 0;

	for (; !err && count--; reset = false) {
		err = ftrace_set_filter_ip(ops, *ips++, remove, reset);
		/* An earlier removal may have got this far before it failed. */
		if (remove && err == -ENOENT)
			err = 0;
		cond_resched();
	}
	return err;
}
#endif

#endif
