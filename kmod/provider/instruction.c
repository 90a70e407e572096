// SPDX-License-Identifier: GPL-2.0
/* Any one instruction of a function, by a trap. */
#include <linux/slab.h>

#include "provider/inner.h"
#include "text/frame.h"
#include "text/stub.h"
#include "text/text.h"

static bool accepts(const struct fbtrace_request *request)
{
	return !fbt_has_pointees(request);
}

static enum fbtrace_refusal vet_instruction(struct fbt_func *func, const struct fbt_step *step,
					    unsigned long addr)
{
	if (addr >= func->addr && addr < func->fentry.addr + FBT_JUMP_SIZE)
		return FBTRACE_REFUSE_INSTRUCTION_OWNED;
	if (!step)
		return FBTRACE_REFUSE_NOT_INSTRUCTION;
	if (step->owner || fbt_is_smp_lock(step->code))
		return FBTRACE_REFUSE_INSTRUCTION_OWNED;
	if (!fbt_step_is_emulated(step) && !fbt_step_can_move(step))
		return FBTRACE_REFUSE_INSTRUCTION_FIXED;
	return fbt_bytes_are_taken(func, addr, step->insn.length) ? FBTRACE_REFUSE_BYTES_TAKEN :
								    FBTRACE_OK;
}

static u8 frameless_words(const struct fbt_body *body, unsigned long addr)
{
	const struct fbt_part first = { body->parts[0].start_addr, body->parts[0].end_addr };

	return fbt_frameless_words(addr, &first);
}

static enum fbtrace_refusal plan(struct fbt_inner *inner, struct fbt_listing *listing,
				 const struct fbt_target *target)
{
	unsigned long addr = listing->func->addr + target->offset;
	struct fbt_step *step = fbt_listing_find(listing, addr);
	enum fbtrace_refusal refusal = vet_instruction(listing->func, step, addr);
	struct fbt_spot *spot;

	if (refusal)
		return refusal;
	if (target->engine == FBTRACE_ENGINE_JUMP)
		return FBTRACE_REFUSE_NEEDS_TRAP;
	inner->spots = kzalloc(sizeof(*inner->spots), GFP_KERNEL);
	inner->branches = kzalloc(sizeof(*inner->branches), GFP_KERNEL);
	if (!inner->spots || !inner->branches)
		return FBTRACE_REFUSE_NO_MEMORY;

	spot = fbt_spot_add(inner, listing, step, FBTRACE_ENGINE_INT3);
	spot->frameless_words = frameless_words(listing->func->body, addr);
	if (!fbt_step_is_emulated(step) &&
	    !fbt_stub_create(spot, listing, &(struct fbt_run){ step, step + 1 }))
		return FBTRACE_REFUSE_NO_SLOTS;
	inner->nr_spots = inner->nr_branches = 1;
	*inner->branches = (struct fbt_branch){
		.addr = addr,
		.site = &spot->site,
		.kind = FBTRACE_INNER_OTHER,
		.length = step->insn.length,
	};
	return FBTRACE_OK;
}

static enum fbtrace_refusal claim(const struct fbt_target *target, enum fbtrace_kind kind,
				  struct fbt_probe **probe)
{
	struct fbt_func *func;
	enum fbtrace_refusal refusal = fbt_text_open(target->object, target->addr, &func);

	if (refusal)
		return refusal;
	*probe = fbt_inner_find(target, kind);
	if (!*probe)
		return fbt_inner_create(target, kind, plan, probe);
	if (target->engine == FBTRACE_ENGINE_JUMP)
		return FBTRACE_REFUSE_NEEDS_TRAP;
	fbt_inner_of(*probe)->users++;
	return FBTRACE_OK;
}

const struct fbt_provider fbt_instruction_provider = {
	.points = FBTRACE_POINT_BIT(FBTRACE_ONLY_POINT),
	.kinds = { FBTRACE_KIND_INSTRUCTION },
	.accepts = accepts,
	.list = fbt_symbols_walk,
	.has = fbt_symbols_confirm,
	.find = fbt_inner_find,
	.claim = claim,
	.release = fbt_inner_release,
	.count_sites = fbt_inner_count_sites,
	.describe = fbt_inner_describe,
	.details_size = fbt_inner_details_size,
};
