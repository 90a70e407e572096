// SPDX-License-Identifier: GPL-2.0
/* Freeing functions. The grace period is long, so nobody who disarms waits for it. */
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "base/alloc.h"
#include "base/grace.h"
#include "compat/compat.h"
#include "text/kprobe.h"
#include "text/reap.h"
#include "text/slot.h"
#include "text/stub.h"

static LLIST_HEAD(dead_funcs);
static LLIST_HEAD(dead_inners);

void fbt_inner_free(struct fbt_inner *inner)
{
	unsigned int i;

	for (i = 0; i < inner->nr_spots; i++)
		fbt_stub_free(&inner->spots[i]);
	free_percpu(inner->counts);
	kvfree(inner->spots);
	kvfree(inner->branches);
	kvfree(inner->code);
	kfree(inner);
}

static void free_dead_funcs(struct work_struct *work)
{
	struct llist_node *batch = llist_del_all(&dead_funcs);
	struct llist_node *inners = llist_del_all(&dead_inners);
	struct fbt_inner *inner, *next_inner;
	struct fbt_func *func, *next;
	struct fbt_site *site;

	if (!batch && !inners)
		return;
	fbt_fire_drain();
	/* For kprobes that are walking their blacklist. */
	synchronize_rcu();

	llist_for_each_entry_safe(inner, next_inner, inners, dead) {
		fbt_inner_free(inner);
		cond_resched();
	}
	llist_for_each_entry_safe(func, next, batch, dead) {
		if (func->body) {
			fbt_for_each_site(site, func->body)
				fbt_slot_free(site);
			if (fbt_first_is_apart(func->body))
				fbt_free(func->body->first, sizeof(*site));
			fbt_free(func->body, func->body->size);
		}
		fbt_free(func, sizeof(*func));
		cond_resched();
	}
}

static DECLARE_WORK(reaper, free_dead_funcs);

/* Takes one that has no user, and nothing left in the text. */
void fbt_reap_inner(struct fbt_inner *inner)
{
	unsigned int i;

	for (i = 0; i < inner->nr_spots; i++)
		fbt_site_withdraw(&inner->spots[i].site);
	hlist_del(&inner->link);
	llist_add(&inner->dead, &dead_inners);
}

/* Takes a function that is on no list and has nothing left in the text. */
void fbt_reap(struct fbt_func *func)
{
	struct fbt_site *site;

	while (!hlist_empty(&func->inners))
		fbt_reap_inner(hlist_entry(func->inners.first, struct fbt_inner, link));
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
