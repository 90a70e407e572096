// SPDX-License-Identifier: GPL-2.0
/* Publishing sites and taps to probe context, and taking them back. */
#include <linux/cpu.h>
#include <linux/moduleparam.h>
#include <linux/rcupdate.h>
#include <linux/smp.h>

#include "fire/sink.h"

struct fbt_site *fbt_entry_table[FBT_TABLE_SIZE];
struct fbt_site *fbt_site_table[FBT_TABLE_SIZE];
struct fbt_tap fbt_no_tap __ro_after_init;

static struct fbt_site end_of_chain = { .next = &end_of_chain, .kind = FBTRACE_SITE_RETURN };

int __init fbt_sites_init(void)
{
	memset_p((void **)fbt_entry_table, &end_of_chain, FBT_TABLE_SIZE);
	memset_p((void **)fbt_site_table, &end_of_chain, FBT_TABLE_SIZE);
	fbt_no_tap.cpus = alloc_percpu(struct fbt_cpu);
	return fbt_no_tap.cpus ? 0 : -ENOMEM;
}

void fbt_sites_exit(void)
{
	free_percpu(fbt_no_tap.cpus);
}

static struct fbt_site **bucket_of(const struct fbt_site *site)
{
	return site->kind == FBTRACE_SITE_FENTRY ? fbt_bucket(fbt_entry_table, site->resume) :
						   fbt_bucket(fbt_site_table, site->addr);
}

void fbt_site_publish(struct fbt_site *site)
{
	struct fbt_site **bucket = bucket_of(site);

	site->next = *bucket;
	smp_store_release(bucket, site);
}

void fbt_site_withdraw(struct fbt_site *site)
{
	struct fbt_site **link = bucket_of(site);

	while (*link != site)
		link = &(*link)->next;
	WRITE_ONCE(*link, site->next);
}

static bool fast = true;
module_param(fast, bool, 0444);
MODULE_PARM_DESC(fast, "N sends every event down the slow path, to compare the two");

static bool can_screen(const struct fbt_tap *tap, const struct fbtrace_program *program)
{
	/* A graph must see both ends of every call that it counts, and a part every call of its head. */
	return (program->screen || program->flags & FBTRACE_PROGRAM_TALLIES) && !tap->paired &&
	       !tap->records_all && !(program->flags & FBTRACE_PROGRAM_FRAME) &&
	       !(tap->extras->flags & (FBTRACE_PROBE_HEAD | FBTRACE_PROBE_PART));
}

static void choose_sole_taps(struct fbt_taps *taps)
{
	bool hooked_on_entry = taps->blind_exit && taps->list[FBTRACE_RETURN];
	int point;

	for (point = 0; point < FBTRACE_POINTS; point++) {
		struct fbt_tap *tap = taps->list[point];
		bool alone = fast && tap && !tap->next && !tap->root && !hooked_on_entry;
		const struct fbtrace_program *program = alone ? fbt_tap_program(tap) : NULL;
		bool screened = program && can_screen(tap, program);

		smp_store_release(&taps->sole[point], alone && !tap->rich ? tap : &fbt_no_tap);
		smp_store_release(&taps->screened[point], screened ? tap : NULL);
	}
}

/* An innermost tap fires after the others at an entry, and before them at a return. */
void fbt_tap_link(struct fbt_taps *taps, enum fbtrace_point point, struct fbt_tap *tap,
		  bool innermost)
{
	struct fbt_tap **link = &taps->list[point];

	while (*link && innermost == (point == FBTRACE_ENTRY))
		link = &(*link)->next;
	tap->next = *link;
	smp_store_release(link, tap);
	choose_sole_taps(taps);
}

void fbt_tap_unlink(struct fbt_taps *taps, enum fbtrace_point point, struct fbt_tap *tap)
{
	struct fbt_tap **link = &taps->list[point];

	while (*link != tap)
		link = &(*link)->next;
	WRITE_ONCE(*link, tap->next);
	choose_sole_taps(taps);
}

/* @taps is NULL unless the tap is linked. */
void fbt_tap_record_all(struct fbt_taps *taps, struct fbt_tap *tap)
{
	WRITE_ONCE(tap->records_all, true);
	if (taps)
		choose_sole_taps(taps);
}

/* Waits for every probe that is firing now. */
void fbt_fire_sync(void)
{
	/* A CPU on its way up or down runs probed code but takes no IPI. */
	cpus_read_lock();
	kick_all_cpus_sync();
	cpus_read_unlock();
}

/* Waits until no task is still inside a slot or a trampoline that it is in now. */
void fbt_fire_drain(void)
{
	fbt_fire_sync();
	/* Tasks RCU covers preempted tasks but overlooks the idle ones. */
	synchronize_rcu_tasks_rude();
	synchronize_rcu_tasks();
}
