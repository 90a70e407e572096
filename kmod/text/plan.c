// SPDX-License-Identifier: GPL-2.0
#include "text/decode.h"
#include "text/fentry.h"
#include "text/hooks.h"
#include "text/lock_prefix.h"
#include "text/plan.h"
#include "text/reap.h"
#include "text/slot.h"

static unsigned long last_generation;

/* Slots come back only once the functions that had them are reaped. */
static bool take_slot(struct fbt_site *site)
{
	if (fbt_slot_alloc(site))
		return true;
	fbt_reap_wait();
	return fbt_slot_alloc(site);
}

/* Everyone who probes a point shares its sites. */
static enum fbtrace_refusal share(enum fbtrace_engine chosen, enum fbtrace_engine engine)
{
	return engine == FBTRACE_ENGINE_AUTO || engine == chosen ? FBTRACE_OK :
								   FBTRACE_REFUSE_OTHER_ENGINE;
}

static enum fbtrace_refusal plan_entry_trap(struct fbt_func *func)
{
	enum fbtrace_refusal refusal;
	struct fbt_site *site;

	/* A call that ftrace left behind would report each entry as well. */
	if (func->group || fbt_fentry_is_stranded())
		return FBTRACE_REFUSE_FTRACE_STUCK;
	refusal = fbt_decode_first(func);
	if (refusal)
		return refusal;
	site = func->body->first;
	if ((site->kind == FBTRACE_SITE_PLAIN || site->kind == FBTRACE_SITE_CALL) &&
	    !take_slot(site))
		return FBTRACE_REFUSE_NO_SLOTS;
	return FBTRACE_OK;
}

static enum fbtrace_refusal plan_entry(struct fbt_func *func, enum fbtrace_engine engine)
{
	enum fbtrace_refusal refusal;

	if (fbt_needs_entry(func))
		return share(func->entry_engine, engine);

	if (engine == FBTRACE_ENGINE_AUTO || engine == FBTRACE_ENGINE_JUMP) {
		refusal = fbt_fentry_refusal(func);
		if (!refusal)
			func->entry_engine = FBTRACE_ENGINE_JUMP;
		if (!refusal || engine == FBTRACE_ENGINE_JUMP)
			return refusal;
		engine = FBTRACE_ENGINE_INT3;
	}
	refusal = plan_entry_trap(func);
	if (!refusal)
		func->entry_engine = engine;
	return refusal;
}

enum fbtrace_engine fbt_plan_exit(struct fbt_site *site, enum fbtrace_engine engine)
{
	if (site->kind == FBTRACE_SITE_TAIL_FOREIGN)
		return FBTRACE_ENGINE_NONE;
	if (engine == FBTRACE_ENGINE_INT3 || engine == FBTRACE_ENGINE_LOCK)
		return fbt_trap_for(site, engine);
	if (site->has_room && take_slot(site))
		return FBTRACE_ENGINE_JUMP;
	return engine == FBTRACE_ENGINE_AUTO ? FBTRACE_ENGINE_INT3 : FBTRACE_ENGINE_NONE;
}

static enum fbtrace_refusal why_unpatched(const struct fbt_site *site)
{
	if (site->kind == FBTRACE_SITE_TAIL_FOREIGN)
		return FBTRACE_REFUSE_EXITS_OWNED;
	return site->has_room ? FBTRACE_REFUSE_NO_SLOTS : FBTRACE_REFUSE_NO_ROOM;
}

static enum fbtrace_refusal plan_return(struct fbt_func *func, enum fbtrace_engine engine)
{
	struct fbt_site *site, *blind_exit = NULL;
	enum fbtrace_refusal refusal;

	if (func->users[FBTRACE_RETURN])
		return share(func->return_engine, engine);
	refusal = fbt_decode(func) ?: func->body->exits_refusal;
	if (refusal)
		return refusal;
	if (fbt_hooks_prepare())
		return FBTRACE_REFUSE_NO_MEMORY;

	fbt_for_each_exit(site, func->body) {
		if (fbt_spot_within(func, site->addr, fbt_site_span(site)))
			return FBTRACE_REFUSE_BYTES_TAKEN;
		site->exit_engine = fbt_plan_exit(site, engine);
		if (site->exit_engine)
			continue;
		/* A hook can tell one by elimination. Of two, it could not say which was taken. */
		if (blind_exit || !IS_ENABLED(CONFIG_RETHOOK))
			return why_unpatched(site);
		blind_exit = site;
	}
	if (blind_exit) {
		refusal = plan_entry(func, engine);
		if (refusal)
			return refusal;
	}
	func->blind_exit = blind_exit;
	WRITE_ONCE(func->boundary.generation, ++last_generation);
	func->return_engine = engine == FBTRACE_ENGINE_AUTO ? FBTRACE_ENGINE_JUMP : engine;
	return FBTRACE_OK;
}

/* Makes the plan for one more user of the point, whom the caller then counts. */
enum fbtrace_refusal fbt_plan_point(struct fbt_func *func, enum fbtrace_point point,
				    enum fbtrace_engine engine)
{
	if (engine == FBTRACE_ENGINE_LOCK && fbt_lock_engine_refusal())
		return fbt_lock_engine_refusal();
	return point == FBTRACE_ENTRY ? plan_entry(func, engine) : plan_return(func, engine);
}
