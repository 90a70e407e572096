// SPDX-License-Identifier: GPL-2.0
#include "fire/function.h"
#include "fire/hook.h"
#include "fire/spot.h"

void fbt_fire_entry_slowly(const struct fbt_boundary *boundary, const u64 *args, unsigned long *sp,
			   u32 context)
{
	const struct fbt_site *blind_exit = READ_ONCE(boundary->blind_exit);
	const struct fbt_event event = {
		.kind = FBTRACE_KIND_ENTRY,
		.values = args,
		.nr_values = FBTRACE_MAX_ARGS,
		.function = boundary->addr,
		.ip = boundary->addr,
		.sp = sp,
		.return_probe = &boundary->probes[FBTRACE_RETURN],
		.context = context,
	};

	fbt_fire(&boundary->probes[FBTRACE_ENTRY], &event);
	if (blind_exit)
		fbt_hook_return(blind_exit, sp, context);
}

void fbt_fire_return_slowly(const struct fbt_site *site, const u64 *results, unsigned long *sp,
			    u32 context)
{
	const struct fbt_event event = fbt_return_event(site, results, sp, context);

	if (READ_ONCE(site->boundary->blind_exit))
		fbt_hook_rename(site, sp, context);
	else
		fbt_fire(&site->boundary->probes[FBTRACE_RETURN], &event);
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
