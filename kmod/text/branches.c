// SPDX-License-Identifier: GPL-2.0
/*
 * Choosing how to count each branch of a function.
 *
 * A direct call becomes a call of its stub. Any other branch needs five bytes
 * for a jump, and a short one takes them from its neighbours, as long as control
 * can enter that run only at its start. An indirect call must return to where it
 * did, so it stays, and the run before it counts it. What is left traps. A tail
 * call is an exit, whose site counts it.
 */
#include <linux/mm.h>
#include <linux/slab.h>

#include "text/branches.h"
#include "text/plan.h"
#include "text/spots.h"
#include "text/stub.h"

struct planner {
	struct fbt_inner *inner;
	struct fbt_listing *listing;
	enum fbtrace_engine engine;
	struct fbt_run *runs;
	unsigned int nr_runs;
};

static bool is_free(const struct planner *plan, const struct fbt_step *step)
{
	return !step->exit && !step->is_placed &&
	       !fbt_bytes_are_taken(plan->listing->func, step->insn.addr, step->insn.length);
}

/* A fence before an indirect call is a mitigation, and must stay next to it. */
static bool is_fence(const struct fbt_step *step)
{
	return step->code[0] == 0x0f && step->code[1] == 0xae;
}

static bool may_displace(const struct planner *plan, const struct fbt_step *step)
{
	bool jumps = step->insn.class == FBT_INSN_JUMP || step->insn.class == FBT_INSN_JUMP_IF;

	return (jumps ? step->is_wanted : fbt_step_can_move(step) && !is_fence(step)) &&
	       is_free(plan, step);
}

static unsigned int run_size(const struct fbt_run *run)
{
	if (run->first == run->end)
		return 0;
	return run->end[-1].code + run->end[-1].insn.length - run->first->code;
}

static bool run_fits(const struct fbt_run *run)
{
	const struct fbt_step *step;
	unsigned int branches = 0;

	for (step = run->first; step < run->end; step++)
		branches += step->is_wanted;
	return run_size(run) >= FBT_JUMP_SIZE && run_size(run) <= FBT_MAX_RUN_BYTES &&
	       branches <= FBT_MAX_RUN_BRANCHES;
}

/* The first step of a part is a target, so there is one before this. */
static bool only_follows(const struct fbt_step *step)
{
	return !step->is_target && step[-1].insn.class != FBT_INSN_JUMP;
}

static void grow_back(const struct planner *plan, struct fbt_run *run)
{
	while (run_size(run) < FBT_JUMP_SIZE && only_follows(run->first) &&
	       may_displace(plan, run->first - 1))
		run->first--;
}

static void grow_on(const struct planner *plan, struct fbt_run *run)
{
	bool has_left = false;

	for (; run_size(run) < FBT_JUMP_SIZE && run->end < plan->listing->end; run->end++) {
		const struct fbt_step *next = run->end;
		bool pads = next->insn.class == FBT_INSN_NOP || next->insn.class == FBT_INSN_INT3;

		has_left |= next[-1].insn.class == FBT_INSN_JUMP;
		if (next->is_target || !(has_left ? pads && !next->owner && is_free(plan, next) :
						    may_displace(plan, next)))
			return;
	}
}

static bool falls_through(const struct fbt_run *run)
{
	const struct fbt_step *step;

	for (step = run->first; step < run->end; step++) {
		if (step->insn.class == FBT_INSN_JUMP || step->insn.class == FBT_INSN_CALL)
			return false;
	}
	return !run->counts_next;
}

static bool add_run(struct planner *plan, struct fbt_step *step)
{
	struct fbt_run *last = plan->nr_runs ? &plan->runs[plan->nr_runs - 1] : NULL;
	bool stays = step->insn.class == FBT_INSN_CALL_REGISTER ||
		     step->insn.class == FBT_INSN_CALL_MEMORY;
	struct fbt_run run = { step, step + !stays, stays };

	if (step->insn.class == FBT_INSN_JUMP_REGISTER ||
	    (step->insn.class == FBT_INSN_CALL && step->insn.length > FBT_MAX_PATCH))
		return false;
	grow_back(plan, &run);
	if (!stays)
		grow_on(plan, &run);

	/* The run before may have taken the bytes that this one needs. */
	if (!run_fits(&run) && last && last->end == run.first && only_follows(run.first) &&
	    falls_through(last))
		run.first = last->first;
	else
		last = NULL;
	if (!run_fits(&run))
		return false;

	*(last ?: &plan->runs[plan->nr_runs++]) = run;
	for (step = run.first; step < run.end + stays; step++)
		step->is_placed = true;
	return true;
}

static void serve(struct planner *plan, const struct fbt_step *step, const struct fbt_site *site)
{
	if (step->is_wanted)
		plan->inner->branches[step->branch].site = site;
}

static void add_jump(struct planner *plan, const struct fbt_run *run)
{
	struct fbt_spot *spot =
		fbt_spot_add(plan->inner, plan->listing, run->first, FBTRACE_ENGINE_JUMP);
	const struct fbt_step *step;

	if (!fbt_stub_create(spot, plan->listing, run))
		return;
	spot->site.kind = run->first->insn.class == FBT_INSN_CALL ? FBTRACE_INNER_CALL :
								    FBTRACE_INNER_JUMP;
	spot->site.length = run_size(run);
	spot->is_wide = run->first->insn.length < FBT_JUMP_SIZE;
	plan->inner->nr_spots++;
	for (step = run->first; step < run->end + run->counts_next; step++)
		serve(plan, step, &spot->site);
}

static void add_trap(struct planner *plan, const struct fbt_step *step)
{
	struct fbt_inner *inner = plan->inner;

	if (!fbt_step_is_emulated(step)) {
		inner->branches[step->branch].skip = FBTRACE_SKIP_FIXED;
	} else if (plan->engine == FBTRACE_ENGINE_JUMP) {
		inner->branches[step->branch].skip = FBTRACE_SKIP_NO_ROOM;
	} else {
		serve(plan, step,
		      &fbt_spot_add(inner, plan->listing, step, FBTRACE_ENGINE_INT3)->site);
		inner->nr_spots++;
	}
}

static void place_spots(struct planner *plan)
{
	bool jumps = plan->inner->probe.kind == FBTRACE_KIND_BRANCH &&
		     plan->engine != FBTRACE_ENGINE_INT3;
	struct fbt_step *step;
	unsigned int i;

	for (step = plan->listing->steps; jumps && step < plan->listing->end; step++) {
		/* One that will trap is no part of a later run. */
		if (step->is_wanted && !step->is_placed && !add_run(plan, step))
			step->is_placed = true;
	}
	for (i = 0; i < plan->nr_runs; i++)
		add_jump(plan, &plan->runs[i]);
	for (step = plan->listing->steps; step < plan->listing->end; step++) {
		if (step->is_wanted && !plan->inner->branches[step->branch].site)
			add_trap(plan, step);
	}
}

static enum fbtrace_skip plan_tail(struct planner *plan, struct fbt_step *step)
{
	struct fbt_site *exit = step->exit;

	if (exit->kind == FBTRACE_SITE_TAIL_FOREIGN)
		return FBTRACE_SKIP_FIXED;
	if (fbt_spot_within(plan->listing->func, exit->addr, fbt_site_span(exit)))
		return FBTRACE_SKIP_TAKEN;
	exit->branch = step->branch;
	WRITE_ONCE(exit->count_engine, fbt_plan_exit(exit, plan->engine));
	if (!exit->count_engine)
		return FBTRACE_SKIP_NO_ROOM;
	plan->inner->branches[step->branch].site = exit;
	return FBTRACE_SKIP_NONE;
}

static enum fbtrace_skip vet_branch(struct planner *plan, struct fbt_step *step)
{
	if (step->owner && step->owner->kind == FBT_OWNER_JUMP_LABEL)
		return FBTRACE_SKIP_JUMP_LABEL;
	if (step->owner && step->owner->kind == FBT_OWNER_STATIC_CALL)
		return FBTRACE_SKIP_STATIC_CALL;
	if (step->owner || step->insn.class == FBT_INSN_JUMP_ODD ||
	    step->insn.class == FBT_INSN_JUMP_MEMORY)
		return FBTRACE_SKIP_FIXED;
	if (step->exit)
		return plan_tail(plan, step);
	step->is_wanted = is_free(plan, step);
	return step->is_wanted ? FBTRACE_SKIP_NONE : FBTRACE_SKIP_TAKEN;
}

static void list_branches(struct planner *plan)
{
	struct fbt_inner *inner = plan->inner;
	struct fbt_step *step;

	for (step = plan->listing->steps; step < plan->listing->end; step++) {
		struct fbt_branch *branch = &inner->branches[inner->nr_branches];
		enum fbtrace_inner_kind kind = fbt_step_kind(step);
		bool is_direct = kind != FBTRACE_INNER_JUMP_INDIRECT &&
				 kind != FBTRACE_INNER_CALL_INDIRECT;

		if (kind == FBTRACE_INNER_OTHER)
			continue;
		step->branch = inner->nr_branches++;
		*branch = (struct fbt_branch){
			.addr = step->insn.addr,
			.target = is_direct ? step->insn.target : 0,
			.kind = kind,
			.length = step->insn.length,
		};
		branch->skip = vet_branch(plan, step);
	}
}

enum fbtrace_refusal fbt_plan_branches(struct fbt_inner *inner, struct fbt_listing *listing,
				       enum fbtrace_engine engine)
{
	struct planner plan = { .inner = inner, .listing = listing, .engine = engine };
	const struct fbt_step *step;
	size_t count = 0;

	if (inner->probe.kind == FBTRACE_KIND_PATH && engine == FBTRACE_ENGINE_JUMP)
		return FBTRACE_REFUSE_NEEDS_TRAP;
	for (step = listing->steps; step < listing->end; step++)
		count += fbt_step_kind(step) != FBTRACE_INNER_OTHER;
	if (count > FBTRACE_MAX_BRANCHES)
		return FBTRACE_REFUSE_TOO_BIG;
	if (!count)
		return FBTRACE_OK;
	/* An invalid opcode leaves no room on the stack in which to emulate a call. */
	if (plan.engine == FBTRACE_ENGINE_LOCK)
		plan.engine = FBTRACE_ENGINE_INT3;

	inner->counts = __alloc_percpu(count * sizeof(*inner->counts), sizeof(u64));
	inner->branches = kvcalloc(count, sizeof(*inner->branches), GFP_KERNEL);
	inner->spots = kvcalloc(count, sizeof(*inner->spots), GFP_KERNEL);
	plan.runs = kvcalloc(count, sizeof(*plan.runs), GFP_KERNEL);
	if (inner->counts && inner->branches && inner->spots && plan.runs) {
		list_branches(&plan);
		place_spots(&plan);
	}
	kvfree(plan.runs);
	return inner->nr_branches ? FBTRACE_OK : FBTRACE_REFUSE_NO_MEMORY;
}
