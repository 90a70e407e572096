/* SPDX-License-Identifier: GPL-2.0 */
/* From the sites of a function to its two probes. Interrupts are off throughout. */
#ifndef FBT_FIRE_FUNCTION_H
#define FBT_FIRE_FUNCTION_H

#include "fire/fire.h"
#include "fire/site.h"
#include "fire/ways.h"

#define FBT_ARGS(regs) \
	((const u64[]){ (regs)->di, (regs)->si, (regs)->dx, (regs)->cx, (regs)->r8, (regs)->r9 })

/* The enablings before @rest have had the event. */
void fbt_fire_entry_from(const struct fbt_boundary *boundary, const struct fbt_enabling *rest,
			 const u64 *args, struct fbt_stand stand, u32 context);
void fbt_fire_return_from(const struct fbt_site *site, const struct fbt_enabling *rest,
			  const u64 *results, struct fbt_stand stand, u32 context);
void fbt_fire_tail(const struct fbt_site *site, unsigned long *sp, u32 context);
/* @destination is 0 if a conditional one was not taken. */
void fbt_count_tail(const struct fbt_site *site, u64 destination, u32 context);

/*
 * Serves enablings for as long as they only write a record or ignore the task, which
 * needs no event. Returns the first that is left, and true if that is all there is to do.
 */
static __always_inline bool fbt_fire_plainly(const struct fbt_boundary *boundary,
					     enum fbtrace_point point,
					     const struct fbt_enabling **rest, u32 tag_step,
					     const u64 *values, const unsigned long *sp,
					     u32 context)
{
	const struct fbt_probe *probe = &boundary->probes[point];
	const struct fbt_enabling *enabling = READ_ONCE(probe->first);

	*rest = enabling;
	if (unlikely(READ_ONCE(probe->detours)))
		return false;
	for (; enabling; *rest = enabling = READ_ONCE(enabling->next)) {
		if (!fbt_write_plainly(enabling, point, tag_step, values, sp, context) &&
		    !(READ_ONCE(enabling->way) != FBT_WAY_SLOW &&
		      fbt_verdict_says(raw_cpu_ptr(enabling->cpus), ignore_in, context)))
			return false;
		this_cpu_inc(*enabling->hits);
	}
	return true;
}

static __always_inline void fbt_fire_entry(const struct fbt_boundary *boundary, const u64 *args,
					   struct fbt_stand stand, u32 context)
{
	const struct fbt_enabling *rest;

	if (!fbt_fire_plainly(boundary, FBTRACE_ENTRY, &rest, 0, args, stand.sp, context))
		fbt_fire_entry_from(boundary, rest, args, stand, context);
}

static __always_inline void fbt_fire_return(const struct fbt_site *site, const u64 *results,
					    struct fbt_stand stand, u32 context)
{
	const struct fbt_enabling *rest;

	if (!fbt_fire_plainly(site->boundary, FBTRACE_RETURN, &rest, site->tag_step, results, NULL,
			      context))
		fbt_fire_return_from(site, rest, results, stand, context);
}

#endif
