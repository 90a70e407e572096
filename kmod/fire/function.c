// SPDX-License-Identifier: GPL-2.0
#include "fire/function.h"
#include "fire/hook.h"
#include "fire/spot.h"

void fbt_fire_entry_from(const struct fbt_boundary *boundary, const struct fbt_enabling *rest,
			 const u64 *args, struct fbt_stand stand, u32 context)
{
	struct fbt_event event = fbt_entry_event(boundary->addr, args, stand, context);
	const struct fbt_site *blind_exit = READ_ONCE(boundary->blind_exit);

	event.return_probe = &boundary->probes[FBTRACE_RETURN];
	fbt_fire_from(rest, &event);
	if (blind_exit)
		fbt_hook_return(blind_exit, stand.sp, context);
}

void fbt_fire_return_from(const struct fbt_site *site, const struct fbt_enabling *rest,
			  const u64 *results, struct fbt_stand stand, u32 context)
{
	const struct fbt_event event = fbt_return_event(site, results, stand, context);

	if (READ_ONCE(site->boundary->blind_exit))
		fbt_hook_rename(site, stand.sp, context);
	else
		fbt_fire_from(rest, &event);
}

void fbt_count_tail(const struct fbt_site *site, u64 destination, u32 context)
{
	const struct fbt_inner *branches = smp_load_acquire(&site->boundary->branches);

	if (branches && READ_ONCE(site->count_engine))
		fbt_count_branch(branches, site, destination, context);
}

void fbt_fire_tail(const struct fbt_site *site, unsigned long *sp, u32 context)
{
	bool is_indirect = site->kind == FBTRACE_SITE_TAIL_INDIRECT;

	if (unlikely(READ_ONCE(site->count_engine)))
		fbt_count_tail(site, is_indirect ? FBTRACE_SOMEWHERE : site->resume, context);
	if (READ_ONCE(site->boundary->blind_exit))
		fbt_hook_rename(site, sp, context);
	else
		fbt_hook_return(site, sp, context);
}
