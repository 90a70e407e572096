// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "provider/inner.h"
#include "text/decode.h"
#include "text/patch.h"
#include "text/reap.h"
#include "text/text.h"

/* A function has one probe for all its branches, and one for each instruction. */
struct fbt_probe *fbt_inner_find(const struct fbt_target *target, enum fbtrace_kind kind)
{
	const struct fbt_func *func = fbt_text_find(target->addr);
	struct fbt_inner *inner;

	if (!func)
		return NULL;
	hlist_for_each_entry(inner, &func->inners, link) {
		if (inner->probe.kind == kind &&
		    (kind != FBTRACE_KIND_INSTRUCTION ||
		     inner->branches->addr == func->addr + target->offset))
			return &inner->probe;
	}
	return NULL;
}

enum fbtrace_refusal fbt_inner_create(const struct fbt_target *target, enum fbtrace_kind kind,
				      fbt_plan_fn *plan, struct fbt_probe **probe)
{
	struct fbt_inner *inner = kzalloc(sizeof(*inner), GFP_KERNEL);
	struct fbt_listing listing = {};
	enum fbtrace_refusal refusal;

	if (!inner)
		return FBTRACE_REFUSE_NO_MEMORY;
	fbt_probe_init(&inner->probe, kind);
	inner->users = 1;
	refusal = fbt_text_open(target->object, target->addr, &inner->func);
	refusal = refusal ?: fbt_decode(inner->func);
	refusal = refusal ?: fbt_listing_read(&listing, inner->func);
	refusal = refusal ?: plan(inner, &listing, target);
	swap(inner->code, listing.code);
	fbt_listing_free(&listing);
	if (refusal) {
		fbt_inner_free(inner);
		return refusal;
	}
	fbt_text_add_inner(inner->func, inner);
	*probe = &inner->probe;
	return FBTRACE_OK;
}

void fbt_inner_release(struct fbt_probe *probe)
{
	fbt_text_release_inner(fbt_inner_of(probe));
}

unsigned int fbt_inner_count_sites(const struct fbt_probe *probe)
{
	return fbt_inner_of(probe)->nr_branches;
}

static unsigned int parts_to_describe(const struct fbt_func *func, const struct fbt_inner *inner)
{
	return inner->probe.kind == FBTRACE_KIND_INSTRUCTION ? 0 : func->body->nr_parts;
}

static size_t code_item_size(const struct fbt_func *func, unsigned int part)
{
	return sizeof(struct fbtrace_code) + ALIGN(fbt_part_size(func, part), sizeof(u64));
}

size_t fbt_inner_details_size(const struct fbt_probe *probe)
{
	const struct fbt_inner *inner = fbt_inner_of(probe);
	const struct fbt_func *func = inner->func;
	size_t size = inner->nr_branches * sizeof(u64);
	unsigned int part;

	for (part = 0; part < parts_to_describe(func, inner); part++)
		size += code_item_size(func, part);
	return size;
}

static void describe_branch(struct fbt_func *func, const struct fbt_inner *inner,
			    const struct fbt_branch *branch, struct fbtrace_site_info *info)
{
	size_t left;
	const u8 *code = fbt_code_at(func, inner->code, branch->addr, &left);

	info->offset = branch->addr - func->addr;
	info->kind = branch->kind;
	info->engine = branch->site ? fbt_planned_engine(func, branch->site) : FBTRACE_ENGINE_NONE;
	info->length = branch->length;
	info->skip = branch->skip;
	memcpy(info->before, code, min(left, sizeof(info->before)));
	memcpy(info->after, info->before, sizeof(info->after));
	if (branch->site && branch->site->addr == branch->addr)
		fbt_patch_bytes(branch->site, info->engine, info->after);
}

void fbt_inner_describe(const struct fbt_probe *probe, struct fbtrace_probe_info *info,
			void *details)
{
	const struct fbt_inner *inner = fbt_inner_of(probe);
	struct fbt_func *func = inner->func;
	const u8 *code = inner->code;
	u64 *targets = details;
	unsigned int i;

	for (i = 0; i < inner->nr_branches; i++) {
		describe_branch(func, inner, &inner->branches[i], &info->sites[i]);
		targets[i] = inner->branches[i].target;
	}
	details = targets + inner->nr_branches;
	info->nr_parts = parts_to_describe(func, inner);
	for (i = 0; i < info->nr_parts; details += code_item_size(func, i++)) {
		struct fbtrace_code *part = details;

		part->offset = fbt_part_start(func, i) - func->addr;
		part->size = fbt_part_size(func, i);
		memcpy(part->bytes, code, part->size);
		code += part->size;
	}
}
