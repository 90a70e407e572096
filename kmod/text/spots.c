// SPDX-License-Identifier: GPL-2.0
#include "compat/compat.h"
#include "fire/jump.h"
#include "text/spots.h"

static bool is_return(const struct fbt_insn *insn)
{
	return insn->class == FBT_INSN_RETURN ||
	       (insn->class == FBT_INSN_JUMP && fbt_is_return_thunk(insn->target));
}

enum fbtrace_inner_kind fbt_step_kind(const struct fbt_step *step)
{
	const struct fbt_insn *insn = &step->insn;

	if (step->owner && step->owner->kind == FBT_OWNER_JUMP_LABEL)
		return FBTRACE_INNER_CONDITIONAL;
	if (step->owner && step->owner->kind == FBT_OWNER_STATIC_CALL)
		return step->exit ? FBTRACE_INNER_JUMP_INDIRECT : FBTRACE_INNER_CALL_INDIRECT;

	switch (insn->class) {
	case FBT_INSN_JUMP_IF:
	case FBT_INSN_JUMP_ODD:
		return FBTRACE_INNER_CONDITIONAL;
	case FBT_INSN_JUMP:
		if (is_return(insn))
			return FBTRACE_INNER_OTHER;
		return fbt_thunk_register(insn->target) < 0 ? FBTRACE_INNER_JUMP :
							      FBTRACE_INNER_JUMP_INDIRECT;
	case FBT_INSN_CALL:
		return fbt_thunk_register(insn->target) < 0 ? FBTRACE_INNER_CALL :
							      FBTRACE_INNER_CALL_INDIRECT;
	case FBT_INSN_JUMP_REGISTER:
	case FBT_INSN_JUMP_MEMORY:
		return FBTRACE_INNER_JUMP_INDIRECT;
	case FBT_INSN_CALL_REGISTER:
	case FBT_INSN_CALL_MEMORY:
		return FBTRACE_INNER_CALL_INDIRECT;
	default:
		return FBTRACE_INNER_OTHER;
	}
}

/*
 * As it comes, the spot does what the step does. It is part of the plan once the
 * caller has counted it. An indirect branch goes by way of iret, which no
 * predictor can be taught, and so has no need of its retpoline.
 */
struct fbt_spot *fbt_spot_add(struct fbt_inner *inner, const struct fbt_listing *listing,
			      const struct fbt_step *step, enum fbtrace_engine engine)
{
	struct fbt_spot *spot = &inner->spots[inner->nr_spots];
	const struct fbt_insn *insn = &step->insn;
	int thunk = insn->class == FBT_INSN_JUMP_IF ? -1 : fbt_thunk_register(insn->target);
	size_t left;

	*spot = (struct fbt_spot){
		.site = { .addr = insn->addr,
			  .boundary = &listing->func->boundary,
			  .resume = is_return(insn) ? (unsigned long)fbt_plain_return :
						      insn->target,
			  .kind = fbt_step_kind(step),
			  .length = insn->length,
			  .operand = thunk < 0 ? insn->operand : thunk,
			  .branch = step->branch },
		.inner = inner,
		.planned = engine,
	};
	if (spot->site.kind == FBTRACE_INNER_OTHER)
		spot->site.kind = FBTRACE_INNER_JUMP;
	fbt_code_at(listing->func, listing->code, insn->addr, &left);
	memcpy(spot->site.original, step->code, min(left, sizeof(spot->site.original)));
	return spot;
}

/* The trap handler can do these itself. */
bool fbt_step_is_emulated(const struct fbt_step *step)
{
	switch (step->insn.class) {
	case FBT_INSN_RETURN:
	case FBT_INSN_JUMP:
	case FBT_INSN_JUMP_IF:
	case FBT_INSN_JUMP_REGISTER:
	case FBT_INSN_CALL:
	case FBT_INSN_CALL_REGISTER:
		return true;
	default:
		return false;
	}
}
