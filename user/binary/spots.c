// SPDX-License-Identifier: GPL-2.0
#include "binary/spots.h"

#define MAX_LANDING 16

bool op_lands(const struct routine *routine, u32 index)
{
	const struct op *op = &routine->ops.items[index];
	int reach = op->insn.kind == INSN_RETURN ? 1 : MAX_LANDING;

	if (!routine->function->may_land || !op->is_live ||
	    (op->insn.kind != INSN_RETURN && op->insn.kind != INSN_JUMP_INDIRECT))
		return false;
	while (reach-- && routine_falls_into(routine, index)) {
		if (routine->ops.items[--index].insn.loads_sp)
			return eh_frame_stack_at(routine->survey->binary, op->insn.addr) !=
			       STACK_EMPTY;
	}
	return false;
}

/* Returns the pointer that this entry of the PLT jumps through, or 0. */
static u64 slot_of_plt(const struct binary *binary, u64 addr)
{
	const struct section *section = binary_section_at(binary, addr);
	struct insn insn;

	if (!section_is_plt(section) || !(section->flags & SHF_EXECINSTR))
		return 0;
	while (insn_decode(binary, addr, section->addr + section->size, &insn)) {
		if (insn.kind != INSN_ENDBR && insn.kind != INSN_PLAIN)
			return insn.kind == INSN_JUMP_INDIRECT ? insn.target : 0;
		addr = insn_end(&insn);
	}
	return 0;
}

const char *import_at(const struct survey *survey, u64 addr)
{
	u64 slot = slot_of_plt(survey->binary, addr);

	return slot ? map_get(&survey->lazy_slots, slot) : NULL;
}

static void describe_jump(const struct survey *survey, const struct insn *insn, struct spot *spot)
{
	u64 slot = slot_of_plt(survey->binary, insn->target);

	spot->is_conditional = insn->kind == INSN_CONDITIONAL;
	spot->target = slot ?: insn->target;
	spot->import = import_at(survey, insn->target);
	spot->kind = spot->import ? SPOT_TAIL_IMPORT : slot ? SPOT_TAIL_SLOT : SPOT_TAIL;
}

/* One with a table of addresses, in a program that is not position independent. */
static bool is_plain_switch(const struct routine *routine, const struct insn *insn)
{
	const struct binary *binary = routine->survey->binary;
	size_t size = 0;
	const u8 *table =
		binary->is_fixed && insn->number ? binary_bytes(binary, insn->number, &size) : NULL;
	u64 first = 0;

	if (size >= sizeof(first))
		memcpy(&first, table, sizeof(first));
	return first && first != routine->function->start && routine_index(routine, first) != NO_OP;
}

static bool is_never_taken(const struct routine *routine, const struct insn *insn)
{
	for (const struct piece *part = routine->function; part; part = part->next_part) {
		if (insn->target == part->end)
			return true;
	}
	return false;
}

/* Leaves @spot an entry if the instruction is no exit. */
static enum obstacle judge(const struct routine *routine, u32 index, struct spot *spot)
{
	const struct op *op = &routine->ops.items[index];
	const struct binary *binary = routine->survey->binary;
	const struct insn *insn = &op->insn;

	if (op_lands(routine, index))
		return OBSTACLE_NONE;
	if (insn->kind == INSN_RETURN) {
		spot->kind = SPOT_RETURN;
	} else if (insn->kind == INSN_JUMP_INDIRECT) {
		if (op->is_switch || is_plain_switch(routine, insn) ||
		    eh_frame_stack_at(binary, insn->addr) == STACK_OTHER)
			return OBSTACLE_NONE;
		if (insn->uses_sp)
			return OBSTACLE_ODD_EXIT;
		spot->kind = SPOT_TAIL_INDIRECT;
	} else if (insn_branches(insn) && routine_index(routine, insn->target) == NO_OP) {
		if (insn->kind == INSN_FIXED ||
		    eh_frame_stack_at(binary, insn->addr) == STACK_OTHER)
			return is_never_taken(routine, insn) ? OBSTACLE_NONE : OBSTACLE_ODD_EXIT;
		describe_jump(routine->survey, insn, spot);
	}
	/* A call at the very end is of a function that does not return. */
	if (insn_goes_on(insn) && !routine_adjoins(routine, index + 1) && !insn_is_call(insn) &&
	    insn->kind != INSN_TRAP &&
	    !(insn->kind == INSN_NOP && routine_adjoins(routine, index) &&
	      insn_is_call(&op[-1].insn)))
		return OBSTACLE_ODD_EXIT;
	return OBSTACLE_NONE;
}

enum obstacle spots_add_exits(struct spots *spots, const struct routine *routine)
{
	size_t before = spots->list.count;

	for (u32 i = 0; i < routine->ops.count; i++) {
		const struct op *op = &routine->ops.items[i];
		struct spot spot = { SPOT_ENTRY, op->insn.addr, .shown_addr = op->insn.addr };
		enum obstacle obstacle = op->is_live ? judge(routine, i, &spot) : OBSTACLE_NONE;

		if (obstacle) {
			spots->list.count = before;
			return obstacle;
		}
		if (spot.kind != SPOT_ENTRY)
			*vec_add(&spots->list) = spot;
	}
	return OBSTACLE_NONE;
}
