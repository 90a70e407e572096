// SPDX-License-Identifier: GPL-2.0
/* The entries and the returns of functions. fire/function.c fires them. */
#include "provider/provider.h"
#include "text/insn.h"
#include "text/patch.h"
#include "text/text.h"

static enum fbtrace_point point_of(enum fbtrace_kind kind)
{
	return kind == FBTRACE_KIND_RETURN ? FBTRACE_RETURN : FBTRACE_ENTRY;
}

static struct fbt_func *func_of(const struct fbt_probe *probe)
{
	return container_of((struct fbt_probe *)probe - point_of(probe->kind), struct fbt_func,
			    boundary.probes[0]);
}

static bool accepts(const struct fbtrace_request *request)
{
	return !request->offset;
}

static struct fbt_probe *find(const struct fbt_target *target, enum fbtrace_kind kind)
{
	struct fbt_func *func = fbt_text_find(target->addr);

	return func ? &func->boundary.probes[point_of(kind)] : NULL;
}

static enum fbtrace_refusal claim(const struct fbt_target *target, enum fbtrace_kind kind,
				  struct fbt_probe **probe)
{
	struct fbt_func *func;
	enum fbtrace_refusal refusal = fbt_text_open(target->object, target->addr, &func);

	if (refusal)
		return refusal;
	*probe = &func->boundary.probes[point_of(kind)];
	return fbt_text_claim(func, point_of(kind), target->engine);
}

static void release(struct fbt_probe *probe)
{
	fbt_text_release(func_of(probe), point_of(probe->kind));
}

static unsigned int count_sites(const struct fbt_probe *probe)
{
	return point_of(probe->kind) == FBTRACE_ENTRY ? 1 : func_of(probe)->body->nr_exits;
}

/* Describes the plan, so it also works before the commit. */
static void describe_site(struct fbt_func *func, const struct fbt_site *site,
			  struct fbtrace_site_info *info)
{
	static const u8 nop[] = FBT_NOP5;
	size_t in_page = PAGE_SIZE - offset_in_page(site->addr);

	info->offset = site->addr - func->addr;
	info->kind = site->kind;
	info->engine = fbt_planned_engine(func, site);
	info->length = site->length;

	memcpy(info->before, (const void *)site->addr,
	       min(sizeof(info->before), max_t(size_t, in_page, site->length)));
	if (site == &func->fentry)
		memcpy(info->before, nop, sizeof(nop));
	else
		memcpy(info->before, site->original, site->has_room ? FBT_JUMP_SIZE : 1);
	memcpy(info->after, info->before, sizeof(info->after));
	fbt_patch_bytes(site, info->engine, info->after);
}

static void describe(const struct fbt_probe *probe, struct fbtrace_probe_info *info, void *details)
{
	struct fbt_func *func = func_of(probe);
	const struct fbt_site *sites = point_of(probe->kind) == FBTRACE_ENTRY ?
					       fbt_planned_entry(func) :
					       func->body->sites;
	unsigned int i;

	for (i = 0; i < info->nr_sites; i++)
		describe_site(func, &sites[i], &info->sites[i]);
}

const struct fbt_provider fbt_function_provider = {
	.points = FBTRACE_BOTH_POINTS,
	.kinds = { FBTRACE_KIND_ENTRY, FBTRACE_KIND_RETURN },
	.accepts = accepts,
	.list = fbt_symbols_walk,
	.has = fbt_symbols_confirm,
	.find = find,
	.claim = claim,
	.release = release,
	.count_sites = count_sites,
	.describe = describe,
};
