// SPDX-License-Identifier: GPL-2.0
/* Freeing functions. The grace period is long, so nobody who disarms waits for it. */
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "text/func.h"

static LLIST_HEAD(dead_funcs);

static void free_dead_funcs(struct work_struct *work)
{
	struct llist_node *batch = llist_del_all(&dead_funcs);
	struct fbt_func *func, *next;
	struct fbt_site *site;

	if (!batch)
		return;
	fbt_fire_drain();
	/* For kprobes that are walking their blacklist. */
	synchronize_rcu();

	llist_for_each_entry_safe(func, next, batch, dead) {
		if (func->body) {
			fbt_for_each_site(site, func->body)
				fbt_slot_free(site);
		}
		kfree(func->body);
		kfree(func);
		cond_resched();
	}
}

static DECLARE_WORK(reaper, free_dead_funcs);

/* Takes a function that is on no list and has nothing left in the text. */
void fbt_reap(struct fbt_func *func)
{
	struct fbt_site *site;

	fbt_site_withdraw(&func->fentry);
	if (func->body) {
		fbt_for_each_site(site, func->body)
			fbt_site_withdraw(site);
		fbt_fence_lower(func->body);
	}
	llist_add(&func->dead, &dead_funcs);
}

void fbt_reap_start(void)
{
	queue_work(system_unbound_wq, &reaper);
}

void fbt_reap_wait(void)
{
	flush_work(&reaper);
}
