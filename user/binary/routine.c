// SPDX-License-Identifier: GPL-2.0
#include "binary/routine.h"

#define MAX_LOOK_BACK 32

static int by_address(const void *addr, const void *item)
{
	u64 x = *(const u64 *)addr, y = ((const struct op *)item)->insn.addr;

	return x < y ? -1 : x >= y + ((const struct op *)item)->insn.length;
}

/* Finds one that only includes the address, too. */
u32 routine_index(const struct routine *routine, u64 addr)
{
	const struct op *first = routine->ops.items, *end = first + routine->ops.count, *found;

	for (const struct piece *part = routine->function; part; part = part->next_part) {
		size_t low = 0, high = end - first;

		while (low < high) {
			size_t middle = low + (high - low) / 2;
			u64 at = first[middle].insn.addr;

			if (at >= part->start && at < part->end)
				low = middle + 1;
			else
				high = middle;
		}
		found = bsearch(&addr, first, low, sizeof(*first), by_address);
		if (found)
			return found - routine->ops.items;
		first += low;
	}
	return NO_OP;
}

static enum obstacle read_part(struct routine *routine, const struct piece *part)
{
	struct op op = { .target = NO_OP, .first_source = NO_OP };

	if (part->obstacle)
		return part->obstacle;
	for (u64 at = part->start; at < part->end; at = insn_end(&op.insn)) {
		u8 marks = 0;

		if (!insn_decode(routine->survey->binary, at, part->end, &op.insn))
			return OBSTACLE_UNDECODABLE;
		for (u64 byte = at; byte < insn_end(&op.insn); byte++)
			marks |= survey_marks(routine->survey, byte);
		if (marks & MARK_DATA)
			return OBSTACLE_DATA;
		op.is_pinned = survey_marks(routine->survey, at) & MARK_PINNED ||
			       at == routine->function->start;
		op.is_fixed = marks & MARK_FIXED || op.insn.kind == INSN_STOP ||
			      (op.insn.kind >= INSN_SYSCALL && op.insn.kind <= INSN_TRAP) ||
			      (op.insn.kind == INSN_CALL_INDIRECT && op.insn.uses_sp);
		*vec_add(&routine->ops) = op;
	}
	return OBSTACLE_NONE;
}

/* Around a system call that may block, glibc has a thread cancellable from one call to the next. */
static void fix_cancellable(struct routine *routine)
{
	struct op *start = NULL;
	bool has_syscall = false;

	vec_for_each(op, &routine->ops) {
		const struct piece *callee =
			op->insn.kind == INSN_CALL ?
				piece_at(&routine->survey->pieces, op->insn.target) :
				NULL;
		bool toggles = callee && callee->obstacle == OBSTACLE_CANCELLATION;

		has_syscall |= op->insn.kind == INSN_SYSCALL;
		while (toggles && start && has_syscall && start <= op)
			start++->is_fixed = true;
		if (insn_is_call(&op->insn)) {
			start = toggles && !(start && has_syscall) ? op + 1 : NULL;
			has_syscall = false;
		}
	}
}

static enum obstacle link_branches(struct routine *routine)
{
	vec_for_each(op, &routine->ops) {
		u32 index = op->insn.target && !op->insn.relative_at ?
				    routine_index(routine, op->insn.target) :
				    NO_OP;
		struct op *target = index == NO_OP ? NULL : &routine->ops.items[index];

		if (!target)
			continue;
		/* As a retpoline does, or code that wants to know where it is. */
		if (op->insn.kind == INSN_CALL) {
			if (op->insn.target != routine->function->start)
				return OBSTACLE_OWN_ADDRESS;
		} else if (target->insn.addr != op->insn.target) {
			/* It skips a prefix, and then goes on as that instruction does. */
			if (target->insn.kind != INSN_PLAIN ||
			    op->insn.target != target->insn.addr + 1)
				return OBSTACLE_UNDECODABLE;
			target->is_pinned = target->is_fixed = true;
		} else {
			op->target = index;
			op->next_source = target->first_source;
			target->first_source = op - routine->ops.items;
		}
	}
	return OBSTACLE_NONE;
}

static void find_live(struct routine *routine)
{
	VEC(u32) pending = {};

	vec_for_each(op, &routine->ops) {
		if (op->is_pinned)
			*vec_add(&pending) = op - routine->ops.items;
	}
	while (pending.count) {
		for (u32 i = pending.items[--pending.count]; !routine->ops.items[i].is_live; i++) {
			routine->ops.items[i].is_live = true;
			if (routine->ops.items[i].target != NO_OP)
				*vec_add(&pending) = routine->ops.items[i].target;
			if (!routine_falls_into(routine, i + 1))
				break;
		}
	}
	free(pending.items);
}

struct assignment routine_last_assignment(const struct routine *routine, u32 index, int reg)
{
	struct assignment found = { ASSIGNS_NOTHING };

	for (int left = MAX_LOOK_BACK; left-- && routine_falls_into(routine, index);) {
		const struct insn *insn = &routine->ops.items[--index].insn;
		struct assignment assignment = insn_assignment(routine->survey->binary, insn, reg);

		if (!reg && (insn_is_call(insn) || insn->kind == INSN_SYSCALL))
			return (struct assignment){ ASSIGNS_OTHER };
		if (assignment.kind == ASSIGNS_REGISTER) {
			found = assignment;
			reg = (int)assignment.value;
		} else if (assignment.kind) {
			return assignment;
		}
	}
	return found;
}

static bool has_table(const struct routine *routine)
{
	for (const struct piece *part = routine->function; part; part = part->next_part) {
		if (part->has_table)
			return true;
	}
	return false;
}

/* The survey reads only tables of 32 bits, and another table of the function says nothing of this one. */
static bool has_odd_table(const struct routine *routine, u32 index, int reg)
{
	u32 registers = 1U << reg;

	for (int left = MAX_LOOK_BACK; left-- && registers && routine_falls_into(routine, index);) {
		if (!insn_trace_sum(routine->survey->binary, &routine->ops.items[--index].insn,
				    &registers))
			return true;
	}
	return false;
}

static bool is_sum(const struct routine *routine, u32 index, int reg)
{
	return routine_last_assignment(routine, index, reg).kind == ASSIGNS_SUM &&
	       !routine->function->may_land;
}

static bool is_unknown_sum(const struct routine *routine, u32 index, int reg)
{
	return is_sum(routine, index, reg) &&
	       (!has_table(routine) || has_odd_table(routine, index, reg));
}

/* One that goes to a sum of two things needs a table that the survey has found. */
static enum obstacle check_jumps(struct routine *routine, bool *any)
{
	vec_for_each(op, &routine->ops) {
		int reg;

		if (op->insn.kind != INSN_JUMP_INDIRECT || !op->is_live)
			continue;
		*any = true;
		reg = insn_operand_register(routine->survey->binary, &op->insn);
		if (reg < 0)
			continue;
		op->is_switch = is_sum(routine, op - routine->ops.items, reg);
		if (is_unknown_sum(routine, op - routine->ops.items, reg))
			return OBSTACLE_COMPUTED_JUMP;

		/* GCC may give all the computed gotos of a function one jump. */
		for (u32 i = op->first_source; i != NO_OP; i = routine->ops.items[i].next_source) {
			if (is_unknown_sum(routine, i, reg))
				return OBSTACLE_COMPUTED_JUMP;
		}
	}
	return OBSTACLE_NONE;
}

/* In a program with fixed addresses any number may seem to be one, so only its own code counts. */
static bool is_named(const struct routine *routine, u64 addr)
{
	if (!(survey_marks(routine->survey, addr) & MARK_NAMED))
		return false;
	vec_for_each(op, &routine->ops) {
		if (op->insn.target == addr || op->insn.number == addr)
			return true;
	}
	return !routine->survey->binary->is_fixed;
}

/* Code that seems dead is left as it is, and so is every place that it leads to. */
static enum obstacle check_reach(struct routine *routine)
{
	bool has_indirect_jumps = false;
	enum obstacle obstacle = check_jumps(routine, &has_indirect_jumps);

	for (u32 i = 0; !obstacle && i < routine->ops.count; i++) {
		struct op *op = &routine->ops.items[i];
		const struct op *before = routine_adjoins(routine, i) ? op - 1 : NULL;
		bool may_run = before && insn_goes_on(&before->insn) && before->is_fixed;

		if (before && before->is_live && insn_is_call(&before->insn))
			op->is_pinned = true;
		if (!op->is_live && (may_run || !insn_is_filler(&op->insn))) {
			op->is_fixed = true;
			if (has_indirect_jumps && op->insn.kind != INSN_STOP &&
			    !insn_is_filler(&op->insn))
				obstacle = OBSTACLE_COMPUTED_JUMP;
		}
		op->is_pinned |= op->is_live && may_run;
		/* An address inside it, with no way to go there, is that of a table. */
		if (i && !has_indirect_jumps && !routine_falls_into(routine, i) &&
		    op->first_source == NO_OP && is_named(routine, op->insn.addr))
			obstacle = OBSTACLE_DATA;
	}
	return obstacle;
}

enum obstacle routine_read(struct routine *routine, const struct survey *survey,
			   const struct piece *function)
{
	enum obstacle obstacle = OBSTACLE_NONE;

	routine->survey = survey;
	routine->function = function;
	routine->ops.count = 0;
	for (const struct piece *part = function; part && !obstacle; part = part->next_part)
		obstacle = read_part(routine, part);
	obstacle = obstacle ?: link_branches(routine);
	if (obstacle)
		return obstacle;
	fix_cancellable(routine);
	find_live(routine);
	return check_reach(routine);
}
