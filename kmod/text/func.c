// SPDX-License-Identifier: GPL-2.0
#include "text/func.h"

struct fbt_site *fbt_planned_entry(struct fbt_func *func)
{
	if (!fbt_needs_entry(func))
		return NULL;
	return func->entry_engine == FBTRACE_ENGINE_JUMP ? &func->fentry : func->body->first;
}

enum fbtrace_engine fbt_planned_engine(struct fbt_func *func, const struct fbt_site *site)
{
	if (fbt_site_is_spot(site))
		return fbt_spot_of(site)->inner->users ? fbt_spot_of(site)->planned :
							 FBTRACE_ENGINE_NONE;
	/* If the first instruction is also an exit, the entry's trap serves both. */
	if (site == fbt_planned_entry(func))
		return site == &func->fentry ? FBTRACE_ENGINE_JUMP :
					       fbt_trap_for(site, func->entry_engine);
	if (fbt_site_is_exit(site) && func->users[FBTRACE_RETURN])
		return site->exit_engine ?: site->count_engine;
	return site->count_engine;
}

static bool overlaps(const struct fbt_site *site, unsigned long addr, unsigned int length)
{
	return addr < site->addr + fbt_site_span(site) && site->addr < addr + length;
}

bool fbt_spot_within(const struct fbt_func *func, unsigned long addr, unsigned int length)
{
	const struct fbt_inner *inner;
	const struct fbt_spot *spot;

	fbt_for_each_spot(spot, inner, func) {
		if (overlaps(&spot->site, addr, length))
			return true;
	}
	return false;
}

bool fbt_bytes_are_taken(struct fbt_func *func, unsigned long addr, unsigned int length)
{
	const struct fbt_site *site;

	fbt_for_each_site(site, func->body) {
		bool in_use = site->engine || fbt_planned_engine(func, site) ||
			      (site == func->blind_exit && func->users[FBTRACE_RETURN]);

		if (in_use && overlaps(site, addr, length))
			return true;
	}
	return fbt_spot_within(func, addr, length);
}
