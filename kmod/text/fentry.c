// SPDX-License-Identifier: GPL-2.0
/*
 * Entries by jump. The nop belongs to ftrace, so ftrace turns it into a direct
 * call of our trampoline, and shares it with its other users.
 *
 * A registered direct ftrace_ops cannot grow, so each commit makes a group of
 * its own. Functions leave a group one by one, and the last takes it along.
 *
 * Where the kernel cannot take that many direct calls, the group is an ordinary
 * ftrace_ops, which costs ftrace's own trampoline on top.
 */
#include <linux/slab.h>

#include "compat/compat.h"
#include "fire/jump.h"
#include "text/anchor.h"
#include "text/fentry.h"

#define TRAMPOLINE ((unsigned long)fbt_entry_trampoline)

struct fbt_group {
	struct ftrace_ops ops;
	unsigned int members;
	bool direct;
};

static unsigned int nr_direct_calls;
static bool stranded;

static int group_register(struct fbt_group *group)
{
	if (group->direct)
		return fbt_register_direct(&group->ops, TRAMPOLINE);
	group->ops.func = fbt_jump_ftrace_entry;
	group->ops.flags |= FBT_FTRACE_FLAGS;
	return register_ftrace_function(&group->ops);
}

static int group_unregister(struct fbt_group *group)
{
	return group->direct ? fbt_unregister_direct(&group->ops, TRAMPOLINE) :
			       unregister_ftrace_function(&group->ops);
}

/* When ftrace shuts itself down it stops where it is, and may leave calls to us in the text. */
static void strand(void)
{
	pr_err("ftrace did not let go of our entries; the module must stay loaded\n");
	stranded = true;
	__module_get(THIS_MODULE);
}

/* The reference that strand takes cannot stop an unload that has begun. */
bool fbt_fentry_is_stranded(void)
{
	return stranded;
}

static struct fbt_group *group_create(unsigned long *ips, unsigned int count, bool direct)
{
	struct fbt_group *group = kzalloc(sizeof(*group), GFP_KERNEL);
	int err;

	if (!group)
		return ERR_PTR(-ENOMEM);
	fbt_share_with_livepatch(&group->ops);
	group->members = count;
	group->direct = direct;
	err = ftrace_set_filter_ips(&group->ops, ips, count, 0, 1) ?: group_register(group);
	if (err && READ_ONCE(*fbt_kernel.ftrace_disabled)) {
		strand();
		return ERR_PTR(err);
	}
	if (err) {
		kernel_call(ftrace_free_filter)(&group->ops);
		kfree(group);
		return ERR_PTR(err);
	}
	return group;
}

static void group_destroy(struct fbt_group *group)
{
	if (group_unregister(group) || READ_ONCE(*fbt_kernel.ftrace_disabled)) {
		strand();
		return;
	}
	kernel_call(ftrace_free_filter)(&group->ops);
	kfree(group);
}

/*
 * Taking a function out of a live filter restores its nop, but leaves it marked
 * as having a direct caller, which would lock out BPF and ourselves. Only
 * unregistering clears the marks, for whatever is in the filter at that time.
 * So lend the functions to a group that exists to be unregistered.
 */
static void forget_direct_calls(unsigned long *ips, unsigned int count)
{
	unsigned long anchor = (unsigned long)fbt_fentry_anchor;
	struct fbt_group *group = group_create(&anchor, 1, true);
	int err = PTR_ERR_OR_ZERO(group);

	if (!err) {
		err = ftrace_set_filter_ips(&group->ops, ips, count, 0, 0);
		group_destroy(group);
	}
	if (err)
		pr_warn("%u functions will take no other direct caller: error %d\n", count, err);
}

enum fbtrace_refusal fbt_fentry_refusal(const struct fbt_func *func)
{
	bool taken;

	if (!READ_ONCE(*fbt_kernel.ftrace_enabled))
		return FBTRACE_REFUSE_FTRACE_OFF;
	if (func->group)
		return FBTRACE_OK;
	mutex_lock(fbt_kernel.direct_mutex);
	taken = kernel_call(ftrace_find_rec_direct)(func->fentry.addr);
	mutex_unlock(fbt_kernel.direct_mutex);
	return taken ? FBTRACE_REFUSE_DIRECT_TAKEN : FBTRACE_OK;
}

/* Is the function in @group (or in none, for NULL) when the plan says otherwise? */
static bool must_move(struct fbt_func *func, const struct fbt_group *group)
{
	bool wanted = fbt_planned_entry(func) == &func->fentry;

	return func->group == group && wanted == !group;
}

static unsigned int count_movers(struct list_head *funcs, const struct fbt_group *from)
{
	struct fbt_func *func;
	unsigned int count = 0;

	list_for_each_entry(func, funcs, dirty)
		count += must_move(func, from);
	return count;
}

static unsigned long *list_movers(struct list_head *funcs, const struct fbt_group *from,
				  unsigned int count)
{
	unsigned long *ips = kvmalloc_array(count, sizeof(*ips), GFP_KERNEL), *ip = ips;
	struct fbt_func *func;

	if (!ips)
		return NULL;
	list_for_each_entry(func, funcs, dirty) {
		if (ip < ips + count && must_move(func, from))
			*ip++ = func->fentry.addr;
	}
	return ips;
}

static void set_group(struct fbt_func *func, struct fbt_group *group)
{
	nr_direct_calls += (group && group->direct) - (func->group && func->group->direct);
	func->group = group;
	func->fentry.engine = group ? FBTRACE_ENGINE_JUMP : FBTRACE_ENGINE_NONE;
}

/* This and list_movers take the first @count of them. */
static void move(struct list_head *funcs, const struct fbt_group *from, struct fbt_group *to,
		 unsigned int count)
{
	struct fbt_func *func;

	list_for_each_entry(func, funcs, dirty) {
		if (count && must_move(func, from)) {
			set_group(func, to);
			count--;
		}
	}
}

static int add_group(struct list_head *funcs, unsigned int count)
{
	unsigned long *ips = list_movers(funcs, NULL, count);
	struct fbt_group *group;

	if (!ips)
		return -ENOMEM;
	group = group_create(ips, count, fbt_direct_calls_are_safe(count, nr_direct_calls));
	kvfree(ips);
	if (!IS_ERR(group))
		move(funcs, NULL, group, count);
	return PTR_ERR_OR_ZERO(group);
}

int fbt_fentry_arm(struct list_head *funcs)
{
	unsigned int count;
	int err = 0;

	while (!err && (count = count_movers(funcs, NULL))) {
		err = add_group(funcs, min(count, FBT_MAX_GROUP));
		if (count <= FBT_MAX_GROUP)
			break;
	}
	return err;
}

/* Returns false if memory is short; the functions then stay, and stay dirty. */
static bool leave_group(struct list_head *funcs, struct fbt_group *group)
{
	unsigned int count = count_movers(funcs, group);
	unsigned long *ips;
	bool left;

	/* An empty filter would mean every function. */
	if (count == group->members) {
		move(funcs, group, NULL, count);
		group_destroy(group);
		return true;
	}

	ips = list_movers(funcs, group, count);
	left = ips && !ftrace_set_filter_ips(&group->ops, ips, count, 1, 0);
	if (left) {
		move(funcs, group, NULL, count);
		group->members -= count;
		if (group->direct)
			forget_direct_calls(ips, count);
	}
	kvfree(ips);
	return left;
}

void fbt_fentry_disarm(struct list_head *funcs)
{
	struct fbt_func *func;

	list_for_each_entry(func, funcs, dirty) {
		if (func->group && must_move(func, func->group) && !leave_group(funcs, func->group))
			return;
	}
}

/* For a function that could not leave and whose text is going. The group's end tidies up. */
void fbt_fentry_abandon(struct fbt_func *func)
{
	struct fbt_group *group = func->group;

	set_group(func, NULL);
	if (group && !--group->members)
		group_destroy(group);
}
