/* SPDX-License-Identifier: GPL-2.0 */
/* From the sites of a function to its two probes. Interrupts are off throughout. */
#ifndef FBT_FIRE_FUNCTION_H
#define FBT_FIRE_FUNCTION_H

#include "fire/fire.h"
#include "fire/site.h"

#define FBT_ARGS(regs) \
	((const u64[]){ (regs)->di, (regs)->si, (regs)->dx, (regs)->cx, (regs)->r8, (regs)->r9 })

/* @sp points at the function's return address. */
void fbt_fire_entry_slowly(const struct fbt_boundary *boundary, const u64 *args, unsigned long *sp,
			   u32 context);
void fbt_fire_return_slowly(const struct fbt_site *site, const u64 *results, unsigned long *sp,
			    u32 context);
void fbt_fire_tail(const struct fbt_site *site, unsigned long *sp, u32 context);
/* @destination is 0 if a conditional one was not taken. */
void fbt_count_tail(const struct fbt_site *site, u64 destination, u32 context);

/*
 * For a probe with one enabling, this is fast.h in C, and then the screen. Returns
 * true if it has dealt with the event.
 */
static __always_inline bool fbt_fire_quickly(const struct fbt_probe *probe,
					     enum fbtrace_point point, const u64 *values,
					     const unsigned long *sp, u32 tag_step, u32 context)
{
	const struct fbt_enabling *enabling = READ_ONCE(probe->first);
	struct fbt_lane *lane;
	u64 now;

	if (enabling != READ_ONCE(probe->sole)) {
		if (!enabling || READ_ONCE(enabling->next) || READ_ONCE(probe->detours) ||
		    !fbt_screen(enabling, values, context))
			return false;
	} else if (likely(fbt_verdict_records(enabling, context, &lane, &now))) {
		if (point == FBTRACE_RETURN)
			fbt_write_return(lane, now, enabling->tag + tag_step, values);
		else
			fbt_write_entry(lane, now, enabling, values, sp);
	} else if (!fbt_verdict_ignores(enabling, context)) {
		return false;
	}
	this_cpu_inc(*enabling->hits);
	return true;
}

static __always_inline void fbt_fire_entry(const struct fbt_boundary *boundary, const u64 *args,
					   unsigned long *sp, u32 context)
{
	if (!fbt_fire_quickly(&boundary->probes[FBTRACE_ENTRY], FBTRACE_ENTRY, args, sp, 0,
			      context))
		fbt_fire_entry_slowly(boundary, args, sp, context);
}

static __always_inline void fbt_fire_return(const struct fbt_site *site, const u64 *results,
					    unsigned long *sp, u32 context)
{
	if (!fbt_fire_quickly(&site->boundary->probes[FBTRACE_RETURN], FBTRACE_RETURN, results, sp,
			      site->tag_step, context))
		fbt_fire_return_slowly(site, results, sp, context);
}

#endif
