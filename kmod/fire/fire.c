// SPDX-License-Identifier: GPL-2.0
/* The general case of each kind of site: any number of taps, in any state. */
#include "fire/fire.h"
#include "fire/hook.h"
#include "fire/inner.h"

DEFINE_PER_CPU(u32, fbt_busy);

/* Arranges to see the return of a call that will leave through @exit. */
static void hook_return(const struct fbt_site *exit, unsigned long *sp, u32 context)
{
	const struct fbt_event event = {
		.taps = exit->taps,
		.exit = exit,
		.tag_step = exit->tag_step,
		.sp = sp,
		.context = context,
	};
	const struct fbt_tap *tap;
	bool wanted = false;

	fbt_for_each_tap(tap, exit->taps, FBTRACE_RETURN) {
		this_cpu_inc(*tap->hits);
		wanted |= fbt_sink_wants(tap, context);
	}
	if (!wanted || fbt_hook_set(exit, sp, context))
		return;
	fbt_for_each_tap(tap, exit->taps, FBTRACE_RETURN)
		fbt_sink_missed(tap, &event);
}

void fbt_fire_entry_slow(struct fbt_taps *taps, const u64 *args, unsigned long *sp, u32 context)
{
	const struct fbt_site *blind_exit = READ_ONCE(taps->blind_exit);
	struct fbt_event event = { .taps = taps, .values = args, .sp = sp, .context = context };
	const struct fbt_tap *tap;
	u32 guard;

	if (!fbt_guard_enter(context, &guard))
		return;
	fbt_for_each_tap(tap, taps, FBTRACE_ENTRY) {
		this_cpu_inc(*tap->hits);
		fbt_sink_event(tap, &event);
	}
	if (blind_exit)
		hook_return(blind_exit, sp, context);
	fbt_guard_exit(guard);
}

static void deliver_return(const struct fbt_site *site, const u64 *results, unsigned long *sp,
			   u32 context, bool count_hit)
{
	struct fbt_event event = {
		.taps = site->taps,
		.exit = site,
		.tag_step = site->tag_step,
		.values = results,
		.sp = sp,
		.context = context,
	};
	const struct fbt_tap *tap;

	fbt_for_each_tap(tap, site->taps, FBTRACE_RETURN) {
		if (count_hit)
			this_cpu_inc(*tap->hits);
		fbt_sink_event(tap, &event);
	}
}

void fbt_fire_return_slow(const struct fbt_site *site, const u64 *results, unsigned long *sp,
			  u32 context)
{
	u32 guard;

	if (!fbt_guard_enter(context, &guard))
		return;
	if (READ_ONCE(site->taps->blind_exit))
		fbt_hook_rename(site, sp);
	else
		deliver_return(site, results, sp, context, true);
	fbt_guard_exit(guard);
}

/* @destination is 0 if a conditional one was not taken. */
void fbt_count_tail(const struct fbt_site *site, u64 destination, u32 context)
{
	const struct fbt_inner *branches = smp_load_acquire(&site->taps->branches);

	if (branches && READ_ONCE(site->count_engine))
		fbt_count_branch(branches, site->branch, destination, context);
}

void fbt_fire_tail(const struct fbt_site *site, unsigned long *sp, u32 context)
{
	u32 guard;

	if (unlikely(READ_ONCE(site->count_engine)))
		fbt_count_tail(site,
			       site->kind == FBTRACE_SITE_TAIL_INDIRECT ? FBTRACE_SOMEWHERE :
									  site->resume,
			       context);
	if (!READ_ONCE(site->taps->list[FBTRACE_RETURN]) || !fbt_guard_enter(context, &guard))
		return;
	if (READ_ONCE(site->taps->blind_exit))
		fbt_hook_rename(site, sp);
	else
		hook_return(site, sp, context);
	fbt_guard_exit(guard);
}

void fbt_fire_hooked_return(const struct fbt_site *site, u64 ax, u64 dx, unsigned long *sp)
{
	const u64 results[FBTRACE_MAX_RESULTS] = { ax, dx };
	u32 context = fbt_context(), guard;

	if (!fbt_guard_enter(context, &guard))
		return;
	deliver_return(site, results, sp, context, false);
	fbt_guard_exit(guard);
}
