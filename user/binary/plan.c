// SPDX-License-Identifier: GPL-2.0
#include "binary/hooks.h"
#include "binary/plan.h"

#define ENTRY_BIT FBTRACE_POINT_BIT(FBTRACE_ENTRY)
#define RETURN_BIT FBTRACE_POINT_BIT(FBTRACE_RETURN)
#define MAX_SITES 0xffff /* of one probe */
#define MAX_COUNTED_SIZE (1U << 20)
#define MAX_COUNTED_PARTS 0xff

struct attempt {
	struct plan *plan;
	struct wish *wish;
	struct routine routine;
	struct spots spots;
};

struct wish *plan_wish(struct plan *plan, const struct piece *function)
{
	struct wish *wish = map_get(&plan->by_function, function->start);

	if (!wish) {
		wish = xzalloc(sizeof(*wish));
		wish->function = function;
		map_set(&plan->by_function, function->start, wish);
		*vec_add(&plan->wishes) = wish;
	}
	return wish;
}

/* A refusal of the entry is one of the whole function. */
static void refuse(struct wish *wish, enum fbtrace_point point, enum obstacle obstacle)
{
	if (!wish->points)
		return;
	wish->refused_point = wish->needs_both ? FBTRACE_ENTRY : point;
	wish->points &= wish->refused_point == FBTRACE_RETURN ? ENTRY_BIT : 0;
	wish->obstacle = obstacle;
}

static void refuse_counts(struct wish *wish, enum obstacle obstacle)
{
	wish->obstacle_to_counts = wish->counts ? obstacle : wish->obstacle_to_counts;
	wish->counts &= !obstacle;
}

static bool goes_with(const struct attempt *a, const struct spot *spot, const struct spot *failed)
{
	if (spot->kind == SPOT_ENTRY || spot_is_exit(spot))
		return !(a->wish->points & (spot->kind == SPOT_ENTRY ? ENTRY_BIT : RETURN_BIT));
	return failed && spot->kind == failed->kind && spot->shown_addr == failed->shown_addr;
}

static void drop_spots(struct attempt *a, const struct spot *failed)
{
	size_t kept = 0;

	vec_for_each(spot, &a->spots.list) {
		if (!goes_with(a, spot, failed))
			a->spots.list.items[kept++] = *spot;
	}
	a->spots.list.count = kept;
}

/* Asks for less. The hooks matter most, so a function's probes give way to them. */
static void give_up(struct attempt *a, struct spot failed, enum obstacle why)
{
	struct spot *first = a->spots.list.items;

	if (first->kind == SPOT_ENTRY && first->addr != first->shown_addr &&
	    (failed.kind == SPOT_ENTRY || a->routine.ops.count <= 3)) {
		first->addr = first->shown_addr;
		return;
	}
	if (a->wish->counts && failed.kind == SPOT_HOOK && !a->wish->points) {
		refuse_counts(a->wish, why);
		return;
	}
	if (failed.kind == SPOT_POINT || (failed.kind == SPOT_HOOK && !a->wish->points)) {
		a->plan->blindness |= failed.kind == SPOT_HOOK ? hook_blindness(&failed) : 0;
		drop_spots(a, &failed);
		return;
	}
	refuse(a->wish, spot_is_exit(&failed) ? FBTRACE_RETURN : FBTRACE_ENTRY, why);
	drop_spots(a, NULL);
}

/* An ENDBR stays where indirect calls look for it, unless its bytes are needed. */
static void add_entry(struct attempt *a)
{
	const struct op *ops = a->routine.ops.items;
	bool skips = ops->insn.kind == INSN_ENDBR && routine_adjoins(&a->routine, 1) &&
		     ops->first_source == NO_OP && (!ops[1].is_pinned || ops[1].insn.is_sled);

	*vec_add(&a->spots.list) =
		(struct spot){ SPOT_ENTRY, ops[skips].insn.addr, .shown_addr = ops->insn.addr };
}

/* Returns 0 for any other instruction. One of XRay's sleds that is off is a jump over itself. */
static enum fbtrace_inner_kind branch_kind(const struct insn *insn)
{
	if (insn->kind == INSN_JUMP ||
	    (insn->is_sled && insn_goes_on(insn) && insn->length > JUMP_SIZE))
		return FBTRACE_INNER_JUMP;
	if (insn_is_call(insn))
		return insn->kind == INSN_CALL ? FBTRACE_INNER_CALL : FBTRACE_INNER_CALL_INDIRECT;
	if (insn->kind == INSN_JUMP_INDIRECT)
		return FBTRACE_INNER_JUMP_INDIRECT;
	return insn_branches(insn) ? FBTRACE_INNER_CONDITIONAL : 0;
}

static bool is_too_long_to_count(const struct routine *routine)
{
	size_t size = 0, parts = 0, branches = 0;

	for (const struct piece *part = routine->function; part; part = part->next_part, parts++)
		size += part->end - part->start;
	vec_for_each(op, &routine->ops)
		branches += branch_kind(&op->insn) != 0;
	return size > MAX_COUNTED_SIZE || parts > MAX_COUNTED_PARTS || branches > MAX_SITES;
}

/* The moves are in the order of the instructions. */
static void add_branches(struct attempt *a)
{
	struct plan *plan = a->plan;
	struct move *move = plan->moves.list.items + a->wish->first_move,
		    *end = move + a->wish->nr_moves;

	a->wish->first_branch = plan->branches.count;
	vec_for_each(op, &a->routine.ops) {
		bool is_moved = move < end && move->insn.addr == op->insn.addr;

		if (branch_kind(&op->insn)) {
			*vec_add(&plan->branches) =
				(struct planned_branch){ op->insn, branch_kind(&op->insn),
							 is_moved     ? FBTRACE_SKIP_NONE :
							 op->is_fixed ? FBTRACE_SKIP_FIXED :
									FBTRACE_SKIP_NO_ROOM };
			if (is_moved)
				move->branch = plan->branches.count;
		}
		move += is_moved;
	}
	a->wish->nr_branches = plan->branches.count - a->wish->first_branch;
}

static void add_spots(struct attempt *a, const u64 *marker_addrs)
{
	struct wish *wish = a->wish;
	bool is_probed = wish->points || wish->counts;
	enum obstacle obstacle = is_probed ? hooks_obstacle(&a->routine) : OBSTACLE_NONE;

	a->spots.list.count = 0;
	if (is_probed &&
	    eh_frame_stack_at(a->plan->survey->binary, wish->function->start) == STACK_OTHER)
		obstacle = OBSTACLE_NOT_CALLED;
	if (obstacle)
		refuse(wish, FBTRACE_ENTRY, obstacle);
	refuse_counts(wish, wish->counts && is_too_long_to_count(&a->routine) ? OBSTACLE_TOO_MANY :
										obstacle);
	if (wish->points & ENTRY_BIT)
		add_entry(a);
	obstacle = wish->points & RETURN_BIT ? spots_add_exits(&a->spots, &a->routine) :
					       OBSTACLE_NONE;
	if (obstacle || a->spots.list.count > MAX_SITES) {
		refuse(wish, FBTRACE_RETURN, obstacle ?: OBSTACLE_TOO_MANY);
		drop_spots(a, NULL);
	}
	vec_for_each(marker, &wish->markers)
		*vec_add(&a->spots.list) = (struct spot){ SPOT_POINT, marker_addrs[*marker],
							  .number = *marker,
							  .shown_addr = marker_addrs[*marker] };
	if (piece_may_need_hooks(a->plan->survey->binary, wish->function))
		spots_add_hooks(&a->spots, &a->routine);
}

/* Returns false if it has to borrow, and may not. */
static bool plan_function(struct attempt *a, const u64 *marker_addrs, bool may_borrow)
{
	struct plan *plan = a->plan;
	struct wish *wish = a->wish;
	enum obstacle why = routine_read(&a->routine, plan->survey, wish->function);
	const struct spot *failed;

	wish->first_spot = plan->spots.list.count;
	wish->first_move = plan->moves.list.count;
	if (why) {
		refuse(wish, FBTRACE_ENTRY, why);
		refuse_counts(wish, why);
		wish->obstacle = why;
		if (piece_may_need_hooks(plan->survey->binary, wish->function))
			plan->blindness |= piece_blindness(plan->survey->binary, wish->function);
		return true;
	}
	add_spots(a, marker_addrs);
	while ((a->spots.list.count || wish->counts) &&
	       (failed = make_room(&a->routine, &a->spots,
				   (may_borrow ? ROOM_BORROWS : 0) |
					   (wish->counts ? ROOM_MOVES_ALL : 0),
				   &plan->moves, &why))) {
		if (!may_borrow)
			return false;
		give_up(a, *failed, why);
	}
	vec_for_each(spot, &a->spots.list)
		*vec_add(&plan->spots.list) = *spot;
	wish->nr_spots = a->spots.list.count;
	wish->nr_moves = plan->moves.list.count - wish->first_move;
	if (wish->counts)
		add_branches(a);
	return true;
}

static int by_address(const void *a, const void *b)
{
	u64 x = (*(struct wish *const *)a)->function->start,
	    y = (*(struct wish *const *)b)->function->start;

	return (x > y) - (x < y);
}

void plan_make(struct plan *plan, const u64 *marker_addrs)
{
	struct attempt attempt = { plan };

	vec_for_each(piece, &plan->survey->pieces.list) {
		if (!piece->owner && piece_may_need_hooks(plan->survey->binary, piece))
			plan_wish(plan, piece);
	}
	vec_sort(&plan->wishes, by_address);
	/* Hooks have the first claim to padding, and then each function to its own. */
	for (int has_hooks = true; has_hooks >= false; has_hooks--) {
		VEC(struct wish *) borrowers = {};

		vec_for_each(wish, &plan->wishes) {
			attempt.wish = *wish;
			if (piece_may_need_hooks(plan->survey->binary, (*wish)->function) ==
				    has_hooks &&
			    ((*wish)->counts || !plan_function(&attempt, marker_addrs, false)))
				*vec_add(&borrowers) = *wish;
		}
		vec_for_each(wish, &borrowers) {
			attempt.wish = *wish;
			plan_function(&attempt, marker_addrs, true);
		}
		free(borrowers.items);
	}
	free(attempt.routine.ops.items);
	free(attempt.spots.list.items);
}

bool plan_sees_return(const struct plan *plan, u64 addr)
{
	const struct piece *function = piece_function(piece_at(&plan->survey->pieces, addr));
	const struct wish *wish = function ? map_get(&plan->by_function, function->start) : NULL;

	return wish && wish->points & RETURN_BIT;
}

void plan_free(struct plan *plan)
{
	vec_for_each(wish, &plan->wishes)
		free((*wish)->markers.items);
	vec_free_all(&plan->wishes);
	map_free(&plan->by_function);
	free(plan->spots.list.items);
	free(plan->moves.list.items);
	free(plan->branches.items);
}
