// SPDX-License-Identifier: GPL-2.0
#include "binary/room.h"

#define REACH 128
#define WINDOW (2 * REACH + JUMP_SIZE - 1)
/* Of branches that are moved for the sake of others that are. */
#define MAX_DEPTH 2
#define MAX_SOURCES 64

struct state {
	bool is_moved, is_in_call;
	bool is_stuck; /* it had no room when all were to move */
	bool is_entry; /* branches to it must pass over its event */
	u64 hole;
};

struct change {
	u32 index;
	struct state before;
};

struct planner {
	const struct routine *routine;
	const struct op *ops;
	u32 count;
	struct state *states;
	bool may_borrow, moves_all;
	bool lends; /* what has moved. A thread may yet return there from an opaque call */
	VEC(struct change) changes;
	VEC(u64) holes;
};

struct savepoint {
	size_t changes, holes;
};

static struct savepoint save(const struct planner *p)
{
	return (struct savepoint){ p->changes.count, p->holes.count };
}

static bool undo(struct planner *p, struct savepoint point)
{
	while (p->changes.count > point.changes) {
		const struct change *change = &p->changes.items[--p->changes.count];

		p->states[change->index] = change->before;
	}
	p->holes.count = point.holes;
	return false;
}

static struct state *change(struct planner *p, u32 index)
{
	*vec_add(&p->changes) = (struct change){ index, p->states[index] };
	return &p->states[index];
}

static bool can_move(const struct planner *p, u32 index)
{
	return p->ops[index].is_live && !p->ops[index].is_fixed &&
	       !insn_is_call(&p->ops[index].insn);
}

static bool is_branched_to(const struct planner *p, u32 index)
{
	for (u32 i = p->ops[index].first_source; i != NO_OP; i = p->ops[i].next_source) {
		if (!p->states[i].is_moved)
			return true;
	}
	return p->ops[index].is_pinned || p->states[index].is_entry;
}

static bool is_entered(const struct planner *p, u32 index)
{
	return is_branched_to(p, index) ||
	       (routine_falls_into(p->routine, index) && !p->states[index - 1].is_moved);
}

static bool is_head(const struct planner *p, u32 index)
{
	return p->states[index].is_moved && is_entered(p, index);
}

/* Will nothing run its bytes? */
static bool is_vacant(const struct planner *p, u32 index)
{
	return p->states[index].is_moved ? !is_entered(p, index) :
					   !p->ops[index].is_live && !p->ops[index].is_fixed;
}

static bool is_in_hole(const struct planner *p, u64 addr)
{
	vec_for_each(hole, &p->holes) {
		if (addr - *hole < JUMP_SIZE)
			return true;
	}
	return survey_marks(p->routine->survey, addr) & MARK_TAKEN;
}

/* Counts up to @enough bytes. Sets @next to the instruction that ends them, or to NO_OP. */
static u32 room_at(const struct planner *p, u32 head, u32 enough, u32 *next)
{
	u64 start = p->ops[head].insn.addr, end = insn_end(&p->ops[head].insn);
	u32 i = head + 1, room = 0;

	for (; end - start < enough && routine_adjoins(p->routine, i) && is_vacant(p, i); i++)
		end = insn_end(&p->ops[i].insn);
	*next = routine_adjoins(p->routine, i) ? i : NO_OP;
	while (*next == NO_OP && end - start < enough &&
	       survey_marks(p->routine->survey, end) & MARK_SPARE)
		end++;
	while (start + room < end && !is_in_hole(p, start + room))
		room++;
	*next = start + room < end ? NO_OP : *next;
	return room;
}

/* Returns NO_OP if control comes to it only from other stubs. */
static u32 head_of(const struct planner *p, u32 index)
{
	while (!is_entered(p, index)) {
		if (!routine_falls_into(p->routine, index))
			return NO_OP;
		index--;
	}
	return index;
}

/* Moves neighbours until the head has @enough. Returns that head if it has not, or else NO_OP. */
static u32 spread(struct planner *p, u32 index, u32 enough)
{
	for (;;) {
		u32 head = head_of(p, index), next;

		if (head == NO_OP || p->states[head].is_in_call ||
		    room_at(p, head, enough, &next) >= enough)
			return NO_OP;
		if (next != NO_OP && !p->states[next].is_moved && !is_branched_to(p, next) &&
		    can_move(p, next))
			change(p, next)->is_moved = true;
		else if (!is_branched_to(p, head) && can_move(p, head - 1))
			change(p, head - 1)->is_moved = true;
		else
			return head;
	}
}

/* The way from the head to the call must be straight, and have no other way in. */
static bool take_call(struct planner *p, u32 head)
{
	u32 call = head;

	if (!p->ops[head].is_pinned && !p->states[head].is_entry)
		return false;
	for (; !insn_is_call(&p->ops[call].insn); call++) {
		if (p->ops[call].insn.kind > INSN_ENDBR || !p->states[call].is_moved ||
		    !routine_adjoins(p->routine, call + 1) || p->ops[call + 1].is_pinned ||
		    p->ops[call + 1].first_source != NO_OP)
			return false;
	}
	if (p->ops[call].is_fixed ||
	    (p->states[head].is_entry && p->ops[head].first_source != NO_OP) ||
	    insn_end(&p->ops[call].insn) - p->ops[head].insn.addr < JUMP_SIZE)
		return false;
	for (u32 i = head; i <= call; i++) {
		change(p, i)->is_moved = true;
		p->states[i].is_in_call = true;
	}
	return true;
}

static void fill(bool *is_free, u64 low, u64 start, u64 size, bool value)
{
	for (u64 at = start; at < start + size; at++) {
		if (at - low < WINDOW)
			is_free[at - low] = value;
	}
}

/* The instructions from @first to before @end are those within a short jump of @index, and a few more. */
static void find_neighbours(const struct planner *p, u32 index, u32 *first, u32 *end)
{
	u64 addr = p->ops[index].insn.addr;

	for (*first = index; routine_adjoins(p->routine, *first) &&
			     addr - p->ops[*first].insn.addr < REACH + JUMP_SIZE;)
		--*first;
	for (*end = index + 1; routine_adjoins(p->routine, *end) &&
			       p->ops[*end].insn.addr - addr < REACH + 2 * JUMP_SIZE;)
		++*end;
}

static bool take_hole(struct planner *p, u32 head)
{
	u64 low = p->ops[head].insn.addr + SHORT_JUMP_SIZE - REACH;
	u32 first, end, next, length = 0;
	bool is_free[WINDOW];

	for (u32 i = 0; i < WINDOW; i++)
		is_free[i] = p->may_borrow &&
			     survey_marks(p->routine->survey, low + i) & MARK_SPARE;
	find_neighbours(p, head, &first, &end);
	for (u32 i = first; i < end; i++) {
		if (p->states[i].is_moved ? p->lends && !p->states[i].is_in_call : is_vacant(p, i))
			fill(is_free, low, p->ops[i].insn.addr, p->ops[i].insn.length, true);
	}
	for (u32 i = first; i < end; i++) {
		u32 room = is_head(p, i) ? room_at(p, i, JUMP_SIZE, &next) : 0;

		fill(is_free, low, p->ops[i].insn.addr, room < JUMP_SIZE ? room : JUMP_SIZE, false);
	}
	/* From the far end of any padding, whose start its own function may want. */
	for (u32 i = WINDOW; i--;) {
		length = is_free[i] && !is_in_hole(p, low + i) ? length + 1 : 0;
		if (length == JUMP_SIZE) {
			*vec_add(&p->holes) = change(p, head)->hole = low + i;
			return true;
		}
	}
	return false;
}

/* Moves twice as much of a neighbour as its own jump needs. */
static bool dig_hole(struct planner *p, u32 head)
{
	struct savepoint point = save(p);
	u32 first, end;

	find_neighbours(p, head, &first, &end);
	for (u32 i = first; i < end; i++) {
		if (!can_move(p, i))
			continue;
		change(p, i)->is_moved = true;
		if (spread(p, i, 2 * JUMP_SIZE) == NO_OP && take_hole(p, head))
			return true;
		undo(p, point);
	}
	return false;
}

static bool cover(struct planner *p, u32 index, int depth);

static bool move_sources(struct planner *p, u32 index, int depth)
{
	int left = MAX_SOURCES;

	for (u32 i = p->ops[index].first_source; i != NO_OP; i = p->ops[i].next_source) {
		if (!p->states[i].is_moved && (!left-- || !cover(p, i, depth + 1)))
			return false;
	}
	return true;
}

/* Takes away one of the two things that hem a head in. */
static bool absorb(struct planner *p, u32 index, u32 hindrance, int depth)
{
	struct savepoint point = save(p);

	if (hindrance == NO_OP || depth >= MAX_DEPTH || !can_move(p, hindrance) ||
	    p->ops[hindrance].is_pinned || p->states[hindrance].is_entry ||
	    !is_branched_to(p, hindrance))
		return false;
	if (!move_sources(p, hindrance, depth) || !cover(p, index, depth + 1))
		return undo(p, point);
	return true;
}

static bool cover(struct planner *p, u32 index, int depth)
{
	u32 head, next, room;

	if (!p->states[index].is_moved) {
		if (!can_move(p, index))
			return take_call(p, index);
		change(p, index)->is_moved = true;
	}
	head = spread(p, index, JUMP_SIZE);
	if (head == NO_OP || p->states[head].hole || take_call(p, head))
		return true;
	room = room_at(p, head, JUMP_SIZE, &next);
	return (room >= SHORT_JUMP_SIZE && take_hole(p, head)) || absorb(p, index, head, depth) ||
	       absorb(p, index, next, depth) ||
	       (room >= SHORT_JUMP_SIZE && p->may_borrow && dig_hole(p, head));
}

static bool lacks_room(const struct planner *p, u32 index)
{
	u32 next;

	return is_head(p, index) && !p->states[index].is_in_call &&
	       room_at(p, index, JUMP_SIZE, &next) <
		       (p->states[index].hole ? SHORT_JUMP_SIZE : JUMP_SIZE);
}

/* Returns false if another instruction has turned out to be stuck. */
static bool try_moving_all(struct planner *p)
{
	bool has_room = true;
	u32 next;

	p->holes.count = 0;
	for (u32 i = 0; i < p->count; i++) {
		struct state *state = &p->states[i];

		*state = (struct state){ can_move(p, i) && !state->is_stuck,
					 .is_stuck = state->is_stuck, .is_entry = state->is_entry };
	}
	for (u32 i = 0; i < p->count; i++) {
		if (lacks_room(p, i) || insn_is_call(&p->ops[i].insn))
			take_call(p, i);
	}
	for (u32 i = 0; i < p->count; i++) {
		if (lacks_room(p, i) &&
		    (room_at(p, i, JUMP_SIZE, &next) < SHORT_JUMP_SIZE || !take_hole(p, i)))
			has_room = false, p->states[i].is_stuck = true;
	}
	return has_room;
}

/* Whatever the steps to it were, a plan that passes this is sound. */
static bool is_sound(const struct planner *p)
{
	for (u32 i = 0; i < p->count; i++) {
		if (lacks_room(p, i))
			return false;
	}
	return true;
}

static void mark_all(const struct survey *survey, u64 addr, u32 size, enum mark mark)
{
	while (size--)
		survey_mark(survey, addr++, mark);
}

static void commit(const struct planner *p, struct moves *moves)
{
	const struct survey *survey = p->routine->survey;
	size_t first = moves->list.count;

	for (u32 i = 0, next; i < p->count; i++) {
		const struct state *state = &p->states[i];
		bool is_short = state->hole && is_head(p, i) &&
				room_at(p, i, JUMP_SIZE, &next) < JUMP_SIZE;

		if (state->is_moved)
			*vec_add(&moves->list) =
				(struct move){ p->ops[i].insn, is_head(p, i), state->is_in_call,
					       .hole = is_short ? state->hole : 0 };
		else if (p->moves_all && p->ops[i].is_live && insn_is_call(&p->ops[i].insn) &&
			 !is_entered(p, i))
			*vec_add(&moves->list) = (struct move){ p->ops[i].insn, .stays = true };
	}
	for (const struct move *move = moves->list.items + first;
	     move < moves->list.items + moves->list.count; move++) {
		if (move->is_in_call || (p->lends && !move->stays))
			mark_all(survey, move->insn.addr, move->insn.length,
				 move->is_in_call ? MARK_TAKEN : MARK_SPARE);
		if (move->is_head && !move->is_in_call)
			mark_all(survey, move->insn.addr, move->hole ? SHORT_JUMP_SIZE : JUMP_SIZE,
				 MARK_TAKEN);
		if (move->hole)
			mark_all(survey, move->hole, JUMP_SIZE, MARK_TAKEN);
	}
}

static enum obstacle cover_spot(struct planner *p, const struct spot *spot)
{
	u32 index = routine_index(p->routine, spot->addr);

	if (index == NO_OP || p->ops[index].insn.addr != spot->addr ||
	    (spot->comes_after && !can_move(p, index)) || !cover(p, index, 0))
		return OBSTACLE_NO_ROOM;
	if (spot->kind == SPOT_ENTRY && !move_sources(p, index, 0))
		return OBSTACLE_LOOP;
	/* Another way to a system call would pass its hook by. */
	if (spot->comes_after && p->ops[index + 1].first_source != NO_OP)
		return OBSTACLE_NO_ROOM;
	return OBSTACLE_NONE;
}

const struct spot *make_room(const struct routine *routine, const struct spots *spots,
			     unsigned int options, struct moves *moves, enum obstacle *why)
{
	struct planner p = { routine,
			     routine->ops.items,
			     routine->ops.count,
			     xzalloc(routine->ops.count * sizeof(struct state)),
			     options & ROOM_BORROWS,
			     options & ROOM_MOVES_ALL,
			     true };
	const struct spot *failed = NULL;

	vec_for_each(spot, &spots->list) {
		if (spot->kind == SPOT_ENTRY)
			p.states[routine_index(routine, spot->addr)].is_entry = true;
	}
	vec_for_each(op, &routine->ops)
		p.lends &= !op->insn.is_opaque;
	while (p.moves_all && !try_moving_all(&p))
		;

	/* Those that need no hole have the first claim to the padding. */
	vec_for_each(spot, &spots->list) {
		u32 index = routine_index(routine, spot->addr);
		struct savepoint point = save(&p);

		if (index == NO_OP || !can_move(&p, index) || p.moves_all)
			continue;
		change(&p, index)->is_moved = true;
		if (spread(&p, index, JUMP_SIZE) != NO_OP)
			undo(&p, point);
	}
	vec_for_each(spot, &spots->list) {
		*why = cover_spot(&p, spot);
		failed = *why ? spot : NULL;
		if (failed)
			break;
	}
	if (!failed && !is_sound(&p)) {
		failed = &spots->list.items[spots->list.count - 1];
		*why = OBSTACLE_NO_ROOM;
	}
	if (!failed)
		commit(&p, moves);
	free(p.states);
	free(p.changes.items);
	free(p.holes.items);
	return failed;
}
