// SPDX-License-Identifier: GPL-2.0
/*
 * Living with kprobes.
 *
 * A kprobe copies the instruction under it when it is defined, and goes on to
 * run that copy and to write its first byte back. If the instruction was ours,
 * either is an oops. So a function with a kprobe inside is refused, and while
 * we have a function, its body is on the kprobes' own blacklist. A kprobe on
 * the function's name sits on ftrace's nop, outside this fence, and works.
 *
 * Kprobes read the blacklist before they take their lock, so one may still slip
 * through. Whoever changes a site therefore looks again.
 */
#include <linux/slab.h>
#include <linux/sort.h>

#include "compat/unexported.h"
#include "text/kprobe.h"

/* The addresses of the kprobes in the text, in order; NULL if memory was short. */
static unsigned long *addresses;
static size_t nr_addresses;

#define for_each_kprobe(kprobe, bucket)                         \
	for (bucket = 0; bucket < FBT_KPROBE_BUCKETS; bucket++) \
		hlist_for_each_entry(kprobe, &fbt_kernel.kprobe_table[bucket], hlist)

static bool patches_text(struct kprobe *kprobe)
{
	return !kprobe_ftrace(kprobe) && !kprobe_gone(kprobe);
}

static int by_value(const void *a, const void *b)
{
	unsigned long x = *(const unsigned long *)a, y = *(const unsigned long *)b;

	return (x > y) - (x < y);
}

void fbt_kprobes_lock(void)
{
	struct kprobe *kprobe;
	size_t count = 0;
	int bucket;

	mutex_lock(fbt_kernel.kprobe_mutex);
	for_each_kprobe(kprobe, bucket)
		count += patches_text(kprobe);

	nr_addresses = 0;
	addresses = kvmalloc_array(count, sizeof(*addresses), GFP_KERNEL);
	if (!addresses)
		return;
	for_each_kprobe(kprobe, bucket) {
		if (patches_text(kprobe))
			addresses[nr_addresses++] = (unsigned long)kprobe->addr;
	}
	sort(addresses, nr_addresses, sizeof(*addresses), by_value, NULL);
}

void fbt_kprobes_unlock(void)
{
	kvfree(addresses);
	addresses = NULL;
	mutex_unlock(fbt_kernel.kprobe_mutex);
}

static bool search_table(unsigned long start, unsigned long end)
{
	struct kprobe *kprobe;
	int bucket;

	for_each_kprobe(kprobe, bucket) {
		unsigned long addr = (unsigned long)kprobe->addr;

		if (patches_text(kprobe) && addr >= start && addr < end)
			return true;
	}
	return false;
}

bool fbt_kprobe_within(unsigned long start, unsigned long end)
{
	size_t low = 0, high = nr_addresses;

	lockdep_assert_held(fbt_kernel.kprobe_mutex);
	if (!addresses)
		return search_table(start, end);
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (addresses[middle] < start)
			low = middle + 1;
		else
			high = middle;
	}
	return low < nr_addresses && addresses[low] < end;
}

/* An optimised kprobe is a jump, and so reaches four bytes past its address. */
bool fbt_kprobe_overlaps(const struct fbt_site *site)
{
	return fbt_kprobe_within(site->addr - (FBT_JUMP_SIZE - 1),
				 site->addr + max_t(u8, site->length, FBT_JUMP_SIZE));
}

void fbt_fence_raise(struct fbt_body *body)
{
	int i;

	lockdep_assert_held(fbt_kernel.kprobe_mutex);
	for (i = 0; i < body->nr_parts; i++)
		list_add_tail_rcu(&body->parts[i].list, fbt_kernel.kprobe_blacklist);
}

/* The body must then outlive an RCU grace period. */
void fbt_fence_lower(struct fbt_body *body)
{
	int i;

	lockdep_assert_held(fbt_kernel.kprobe_mutex);
	for (i = 0; i < body->nr_parts; i++)
		list_del_rcu(&body->parts[i].list);
}
