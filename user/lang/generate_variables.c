// SPDX-License-Identifier: GPL-2.0
/*
 * Reading and writing a script's own memory. Only the last dynamic variable to be found
 * is within reach, so whatever else an access needs is worked out before its FIND.
 */
#include "lang/emit.h"

/* For the register that decides whether a dynamic variable is created. */
enum {
	NEVER = -1,
	ALWAYS = -2,
};

static enum fbtrace_area area_of(const struct expr *place)
{
	if (place->kind == EXPR_MEMORY)
		return FBTRACE_AREA_POINTER;
	if (place->variable->nr_keys || place->variable->storage == STORAGE_TASK)
		return FBTRACE_AREA_FOUND;
	return place->variable->storage == STORAGE_LOCAL ? FBTRACE_AREA_SCRATCH :
							   FBTRACE_AREA_GLOBALS;
}

static void find(struct generator *gen, const struct entity *variable, unsigned int reg,
		 bool creates)
{
	u64 size = variable->nr_keys ? ctype_size(variable->type) :
				       gen->script->scope->sizes[STORAGE_TASK];
	u32 strings = 0, words = (size + sizeof(u64) - 1) / sizeof(u64);

	for (unsigned int i = 0; i < variable->nr_keys; i++)
		strings |= ctype_is(variable->keys[i], CTYPE_STRING) << i;
	emit(gen, FBTRACE_OP_FIND, variable->nr_keys, reg,
	     (creates ? FBTRACE_FIND_CREATES : 0) |
		     (variable->storage == STORAGE_TASK ? FBTRACE_FIND_IN_TASK : 0),
	     FBTRACE_DYNAMIC(variable->nr_keys ? variable->place : FBTRACE_DYNAMIC_TASK, words ?: 1,
			     strings));
}

/* Leaves the place's offset or address in @reg. A zero needs no variable to hold it. */
static void reach(struct generator *gen, const struct expr *place, unsigned int reg, int decider)
{
	size_t if_zero, to_end;

	load_all(gen, place->operands, ARRAY_SIZE(place->operands), reg);
	gen->has_locals |= area_of(place) == FBTRACE_AREA_SCRATCH;
	if (area_of(place) != FBTRACE_AREA_FOUND)
		return;
	if (decider < 0) {
		find(gen, place->variable, reg + 1, decider == ALWAYS);
		return;
	}
	if_zero = jump_if_zero(gen, decider);
	find(gen, place->variable, reg + 1, true);
	to_end = jump(gen);
	land(gen, if_zero);
	find(gen, place->variable, reg + 1, false);
	land(gen, to_end);
}

static void access_place(struct generator *gen, enum fbtrace_op op, const struct expr *place,
			 unsigned int dst, unsigned int reached)
{
	u32 size = op == FBTRACE_OP_ADDRESS || op >= FBTRACE_OP_COPY ?
			   1 :
			   (place->bit_offset % 8 + bits_of(place) + 7) / 8;
	u32 start = place->kind == EXPR_STORED && !place->variable->nr_keys ?
			    place->variable->place :
			    0;

	emit(gen, op, dst, reached, FBTRACE_ACCESS(area_of(place), size),
	     (s32)(start + place->bit_offset / 8));
}

static void narrow(struct generator *gen, const struct expr *place, unsigned int reg, u32 from)
{
	if (place->bit_size || ctype_is_signed(place->type))
		extract(gen, reg, from, bits_of(place), ctype_is_signed(place->type));
}

/* Uses the registers from @spare on. */
static void set(struct generator *gen, const struct expr *place, unsigned int value,
		unsigned int reached, unsigned int spare)
{
	u32 shift = place->bit_offset % 8;

	if (!place->bit_size) {
		access_place(gen, FBTRACE_OP_SET, place, value, reached);
		return;
	}
	/* Flips those of its bits that differ. */
	access_place(gen, FBTRACE_OP_GET, place, spare, reached);
	emit(gen, FBTRACE_OP_EXTRACT, spare + 1, spare, shift, (s32)place->bit_size);
	emit(gen, FBTRACE_OP_XOR, spare + 1, spare + 1, value, 0);
	extract(gen, spare + 1, 0, place->bit_size, false);
	load_constant(gen, spare + 2, shift);
	emit(gen, FBTRACE_OP_SHIFT_LEFT, spare + 1, spare + 1, spare + 2, 0);
	emit(gen, FBTRACE_OP_XOR, spare, spare, spare + 1, 0);
	access_place(gen, FBTRACE_OP_SET, place, spare, reached);
	narrow(gen, place, value, 0);
}

static void assign(struct generator *gen, const struct expr *place, const struct expr *value,
		   unsigned int reg)
{
	load(gen, value, reg);
	if (is_string(value)) {
		load_constant(gen, reg + 2, place->type.size);
		reach(gen, place, reg + 3, (int)reg + 1);
		access_place(gen, FBTRACE_OP_COPY_STRING, place, reg, reg + 3);
		return;
	}
	reach(gen, place, reg + 1,
	      place->bit_size		   ? ALWAYS :
	      value->kind != EXPR_CONSTANT ? (int)reg :
	      value->number		   ? ALWAYS :
					     NEVER);
	set(gen, place, reg, reg + 1, reg + 2);
}

static void update(struct generator *gen, const struct expr *expr, unsigned int reg)
{
	const struct expr *place = expr->operands[0];
	unsigned int reached = reg + 1, old = reg + 2, new = reg + 3;

	load(gen, expr->operands[1], reg);
	reach(gen, place, reached, ALWAYS);
	move(gen, old, reg);
	access_place(gen, expr->is_atomic ? FBTRACE_OP_INCREASE : FBTRACE_OP_GET, place, old,
		     reached);
	narrow(gen, place, old, place->bit_offset % 8);
	gen->given = reg;
	gen->old = old;
	load(gen, expr->operands[2], new);
	if (!expr->is_atomic)
		set(gen, place, new, reached, new + 1);
	move(gen, reg, expr->number ? old : new);
}

void load_stored(struct generator *gen, const struct expr *expr, unsigned int reg)
{
	const struct expr *place = expr->kind == EXPR_STORED ? expr : expr->operands[0];

	if (expr->kind == EXPR_ASSIGN) {
		assign(gen, place, expr->operands[1], reg);
	} else if (expr->kind == EXPR_UPDATE) {
		update(gen, expr, reg);
	} else if (expr->kind == EXPR_COPY) {
		load_all(gen, expr->operands + 1, 2, reg);
		reach(gen, place, reg + 2, ALWAYS);
		access_place(gen, FBTRACE_OP_COPY, place, reg, reg + 2);
	} else {
		reach(gen, place, reg, NEVER);
		access_place(gen, place == expr ? FBTRACE_OP_GET : FBTRACE_OP_ADDRESS, place, reg,
			     reg);
		if (place == expr)
			narrow(gen, place, reg, place->bit_offset % 8);
	}
}
