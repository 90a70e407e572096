/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the parts of the generator share.
 *
 * An expression is given a register for its result, or two for a string, and may use
 * those above. A register always holds its value extended to 64 bits as the type says.
 */
#ifndef LANG_EMIT_H
#define LANG_EMIT_H

#include <stdint.h>

#include "lang/generator.h"

#define NO_JUMP SIZE_MAX

PRINTF(3) void cannot_generate(struct generator *gen, const char *at, const char *format, ...);

/* These three return the instruction's index. */
size_t emit(struct generator *gen, enum fbtrace_op op, unsigned int dst, unsigned int a,
	    unsigned int b, s32 imm);
size_t jump(struct generator *gen);
size_t jump_if_zero(struct generator *gen, unsigned int reg);
/* Makes the next instruction the target of the one at @from. */
void land(struct generator *gen, size_t from);

void move(struct generator *gen, unsigned int to, unsigned int from);
void load_constant(struct generator *gen, unsigned int reg, u64 constant);
void extract(struct generator *gen, unsigned int reg, u32 from, u32 bits, bool is_signed);
s32 offset_of_literal(struct generator *gen, const struct expr *literal);

static inline u32 bits_of(const struct expr *place)
{
	return place->bit_size ?: 8 * ctype_size(place->type);
}

/* generate_expression.c */
void load(struct generator *gen, const struct expr *expr, unsigned int reg);
/* Loads operands up to a NULL, each after the one before. */
void load_all(struct generator *gen, const struct expr *const *operands, size_t count,
	      unsigned int reg);
/* @branch takes @argument. */
void generate_choice(struct generator *gen, const struct expr *expr, unsigned int reg,
		     void (*branch)(struct generator *, const struct expr *, unsigned int),
		     unsigned int argument);

/* generate_variables.c: reads, writes or takes the address of a place in the script's memory. */
void load_stored(struct generator *gen, const struct expr *expr, unsigned int reg);

#endif
