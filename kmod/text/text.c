// SPDX-License-Identifier: GPL-2.0
/* The life of a function: claimed, committed to the text, released, restored. */
#include <linux/kdebug.h>
#include <linux/slab.h>

#include "base/alloc.h"
#include "compat/compat.h"
#include "fire/trap.h"
#include "text/fentry.h"
#include "text/hooks.h"
#include "text/kprobe.h"
#include "text/lock_prefix.h"
#include "text/patch.h"
#include "text/plan.h"
#include "text/reap.h"
#include "text/refuse.h"
#include "text/stub.h"
#include "text/text.h"
#include "text/unsafe.h"

static_assert(offsetof(struct fbt_func, boundary) - offsetof(struct fbt_func, fentry) == SITE_SIZE);

/* Between commits, this holds only functions that could not be restored. */
static LIST_HEAD(dirty_funcs);
static bool pinned;

static void mark_dirty(struct fbt_func *func)
{
	if (list_empty(&func->dirty))
		list_add_tail(&func->dirty, &dirty_funcs);
}

/* The function that starts at @addr, if it is known. */
struct fbt_func *fbt_text_find(unsigned long addr)
{
	struct fbt_site *site = fbt_entry_find(addr) ?: fbt_entry_find(addr + ENDBR_INSN_SIZE);
	struct fbt_func *func = site && site->addr ? container_of(site, struct fbt_func, fentry) :
						     NULL;

	return func && func->addr == addr ? func : NULL;
}

static enum fbtrace_refusal get_func(struct fbt_object *object, unsigned long addr,
				     struct fbt_func **found)
{
	struct fbt_func *func = fbt_text_find(addr);
	enum fbtrace_refusal refusal;
	unsigned long end, fentry;

	if (func && func->object == object) {
		*found = func;
		return FBTRACE_OK;
	}

	refusal = fbt_vet_function(object, addr, &end, &fentry);
	if (refusal)
		return refusal;
	/* Two symbols that share one nop. */
	if (fbt_entry_find(fentry))
		return FBTRACE_REFUSE_NOT_FUNCTION;
	func = fbt_alloc(sizeof(*func));
	if (!func)
		return FBTRACE_REFUSE_NO_MEMORY;

	fbt_probe_init(&func->boundary.probes[FBTRACE_ENTRY], FBTRACE_KIND_ENTRY);
	fbt_probe_init(&func->boundary.probes[FBTRACE_RETURN], FBTRACE_KIND_RETURN);
	func->addr = func->boundary.addr = addr;
	func->end = end;
	func->object = object;
	func->fentry.addr = fentry;
	func->fentry.resume = fentry + FBT_JUMP_SIZE;
	func->fentry.boundary = &func->boundary;
	func->fentry.kind = FBTRACE_SITE_FENTRY;
	func->fentry.length = FBT_JUMP_SIZE;
	INIT_LIST_HEAD(&func->dirty);
	fbt_site_publish(&func->fentry);
	*found = func;
	return FBTRACE_OK;
}

void fbt_text_begin(void)
{
	fbt_kprobes_lock();
}

/* Lets in the kprobes that got past the blacklist before our fences rose. */
void fbt_text_end(void)
{
	fbt_kprobes_unlock();
}

enum fbtrace_refusal fbt_text_open(struct fbt_object *object, unsigned long addr,
				   struct fbt_func **func)
{
	enum fbtrace_refusal refusal = get_func(object, addr, func);

	if (!refusal)
		mark_dirty(*func);
	return refusal;
}

enum fbtrace_refusal fbt_text_claim(struct fbt_func *func, enum fbtrace_point point,
				    enum fbtrace_engine engine)
{
	enum fbtrace_refusal refusal = FBTRACE_REFUSE_TOO_BIG;

	if (func->users[point] < U16_MAX)
		refusal = fbt_plan_point(func, point, engine);
	func->users[point] += !refusal;
	return refusal;
}

void fbt_text_release(struct fbt_func *func, enum fbtrace_point point)
{
	func->users[point]--;
	mark_dirty(func);
}

void fbt_text_add_inner(struct fbt_func *func, struct fbt_inner *inner)
{
	unsigned int i;

	/* A spot hides any idle site at its address, since the newest is found first. */
	for (i = 0; i < inner->nr_spots; i++)
		fbt_site_publish(&inner->spots[i].site);
	hlist_add_head(&inner->link, &func->inners);
	if (inner->counts)
		smp_store_release(&func->boundary.branches, inner);
}

void fbt_text_release_inner(struct fbt_inner *inner)
{
	struct fbt_func *func = inner->func;
	struct fbt_site *exit;

	mark_dirty(func);
	if (--inner->users || func->boundary.branches != inner)
		return;
	WRITE_ONCE(func->boundary.branches, NULL);
	fbt_for_each_exit(exit, func->body)
		WRITE_ONCE(exit->count_engine, FBTRACE_ENGINE_NONE);
}

static bool has_users(const struct fbt_func *func)
{
	return func->users[FBTRACE_ENTRY] || func->users[FBTRACE_RETURN] ||
	       !hlist_empty(&func->inners);
}

/* Returns -EBUSY if a planned site is not armed, or else 1 if a spare one is. */
static int compare_site(struct fbt_func *func, const struct fbt_site *site)
{
	enum fbtrace_engine engine = fbt_planned_engine(func, site);

	if (engine == site->engine)
		return 0;
	/* Any patch at an exit catches the return, and any trap the entry. */
	if (!engine || (site->engine && site != fbt_planned_entry(func)))
		return 1;
	return -EBUSY;
}

static int compare_with_plan(struct fbt_func *func)
{
	int result = compare_site(func, &func->fentry);
	const struct fbt_inner *inner;
	const struct fbt_spot *spot;
	struct fbt_site *site;

	if (!func->body)
		return result;
	fbt_for_each_spot(spot, inner, func) {
		if (result >= 0)
			result = compare_site(func, &spot->site) ?: result;
	}
	fbt_for_each_site(site, func->body) {
		if (result >= 0)
			result = compare_site(func, site) ?: result;
	}
	return result;
}

/* The text matches the plan. */
static void retire_inners(struct fbt_func *func)
{
	struct hlist_node *next;
	struct fbt_inner *inner;

	hlist_for_each_entry_safe(inner, next, &func->inners, link) {
		if (!inner->users)
			fbt_reap_inner(inner);
	}
}

static void retire(struct fbt_func *func)
{
	list_del(&func->dirty);
	fbt_reap(func);
}

/* Whatever still leads into the module keeps it loaded. */
static void update_pin(void)
{
	bool needed = !list_empty(&dirty_funcs);

	if (needed && !pinned)
		pinned = try_module_get(THIS_MODULE);
	else if (!needed && pinned)
		module_put(THIS_MODULE);
	pinned &= needed;
}

static void publish_plan(struct fbt_func *func)
{
	struct fbt_site *blind_exit = func->users[FBTRACE_RETURN] ? func->blind_exit : NULL;
	int point;

	WRITE_ONCE(func->boundary.entry, fbt_planned_entry(func));
	WRITE_ONCE(func->boundary.blind_exit, blind_exit);
	for (point = 0; point < FBTRACE_POINTS; point++)
		fbt_probe_set_detour(&func->boundary.probes[point], blind_exit);
}

static int settle(void)
{
	struct fbt_func *func, *next;
	int err = 0;

	list_for_each_entry_safe(func, next, &dirty_funcs, dirty) {
		int difference = compare_with_plan(func);

		publish_plan(func);
		if (!difference)
			retire_inners(func);
		if (difference < 0)
			err = difference;
		else if (!difference && has_users(func))
			list_del_init(&func->dirty);
		else if (!difference)
			retire(func);
	}
	fbt_reap_start();
	update_pin();
	return err;
}

/* Can fail only if there are new claims. */
int fbt_text_commit(void)
{
	int err;

	if (list_empty(&dirty_funcs))
		return 0;
	err = fbt_fentry_arm(&dirty_funcs);
	if (err)
		return err;
	fbt_fentry_disarm(&dirty_funcs);

	fbt_kprobes_lock();
	fbt_patch_apply(&dirty_funcs);
	err = settle();
	fbt_kprobes_unlock();
	return err;
}

/* After a commit: gives up on released functions whose text is about to be freed. */
void fbt_text_forget(const struct fbt_object *object, bool init_only)
{
	struct fbt_func *func, *next;

	list_for_each_entry_safe(func, next, &dirty_funcs, dirty) {
		if (func->object != object ||
		    (init_only && !within_module_init(func->addr, object->module)))
			continue;
		fbt_fentry_abandon(func);
		fbt_kprobes_lock();
		retire(func);
		fbt_kprobes_unlock();
	}
	fbt_reap_start();
	update_pin();
}

int __init fbt_text_init(void)
{
	int err;

	fbt_sites_init();
	err = fbt_unsafe_init() ?: register_die_notifier(&fbt_trap_notifier);
	if (!err)
		fbt_lock_engine_init();
	return err;
}

/* Tries again to restore what has been released. */
bool fbt_text_is_restored(void)
{
	fbt_text_commit();
	return list_empty(&dirty_funcs) && !fbt_fentry_is_stranded();
}

void fbt_text_exit(void)
{
	fbt_reap_wait();
	fbt_stubs_exit();
	fbt_hooks_exit();
	unregister_die_notifier(&fbt_trap_notifier);
}
