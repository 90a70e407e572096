// SPDX-License-Identifier: GPL-2.0
/*
 * The branches of a function: counted, or for a path also recorded one by one.
 * The counts go through one recording's gate, so such a probe is never shared.
 */
#include "provider/gate.h"
#include "provider/inner.h"
#include "text/branches.h"

static bool accepts(const struct fbtrace_request *request)
{
	return !request->offset && !fbt_has_pointees(request) &&
	       !request->programs[FBTRACE_ONLY_POINT] &&
	       request->registers[FBTRACE_ONLY_POINT] == 1;
}

static enum fbtrace_refusal plan(struct fbt_inner *inner, struct fbt_listing *listing,
				 const struct fbt_target *target)
{
	inner->gate = target->sink->gate;
	return fbt_plan_branches(inner, listing, target->engine);
}

static enum fbtrace_refusal claim(const struct fbt_target *target, enum fbtrace_kind kind,
				  struct fbt_probe **probe)
{
	if (!fbt_gate_take(target->sink))
		return FBTRACE_REFUSE_NO_GATE;
	if (fbt_inner_find(target, FBTRACE_KIND_BRANCH) ||
	    fbt_inner_find(target, FBTRACE_KIND_PATH))
		return FBTRACE_REFUSE_BRANCHES_TAKEN;
	return fbt_inner_create(target, kind, plan, probe);
}

static struct fbtrace_count __percpu *counts(const struct fbt_probe *probe)
{
	return fbt_inner_of(probe)->counts;
}

const struct fbt_provider fbt_branch_provider = {
	.points = FBTRACE_POINT_BIT(FBTRACE_ONLY_POINT),
	.kinds = { FBTRACE_KIND_BRANCH },
	.accepts = accepts,
	.list = fbt_symbols_walk,
	.has = fbt_symbols_confirm,
	.find = fbt_inner_find,
	.claim = claim,
	.release = fbt_inner_release,
	.count_sites = fbt_inner_count_sites,
	.describe = fbt_inner_describe,
	.details_size = fbt_inner_details_size,
	.counts = counts,
};

const struct fbt_provider fbt_path_provider = {
	.points = FBTRACE_POINT_BIT(FBTRACE_ONLY_POINT),
	.kinds = { FBTRACE_KIND_PATH },
	.accepts = accepts,
	.list = fbt_symbols_walk,
	.has = fbt_symbols_confirm,
	.find = fbt_inner_find,
	.claim = claim,
	.release = fbt_inner_release,
	.count_sites = fbt_inner_count_sites,
	.describe = fbt_inner_describe,
	.details_size = fbt_inner_details_size,
	.counts = counts,
};
