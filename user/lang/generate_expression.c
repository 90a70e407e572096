// SPDX-License-Identifier: GPL-2.0
#include "lang/emit.h"

/* A subroutine is given this many, whatever it takes. */
#define MAX_OPERAND_REGISTER (FBTRACE_REGISTERS - FBTRACE_CALL_REGISTERS)

static const struct operation {
	int token;
	enum fbtrace_op if_unsigned, if_signed;
	bool swaps; /* the machine has no "greater" */
	bool overflows;
} operations[] = {
	{ '+', FBTRACE_OP_ADD, FBTRACE_OP_ADD, false, true },
	{ '-', FBTRACE_OP_SUBTRACT, FBTRACE_OP_SUBTRACT, false, true },
	{ '*', FBTRACE_OP_MULTIPLY, FBTRACE_OP_MULTIPLY, false, true },
	{ '/', FBTRACE_OP_DIVIDE, FBTRACE_OP_DIVIDE_SIGNED, false, true },
	{ '%', FBTRACE_OP_REMAINDER, FBTRACE_OP_REMAINDER_SIGNED, false, false },
	{ '&', FBTRACE_OP_AND, FBTRACE_OP_AND, false, false },
	{ '|', FBTRACE_OP_OR, FBTRACE_OP_OR, false, false },
	{ '^', FBTRACE_OP_XOR, FBTRACE_OP_XOR, false, false },
	{ TOKEN_SHIFT_LEFT, FBTRACE_OP_SHIFT_LEFT, FBTRACE_OP_SHIFT_LEFT, false, true },
	{ TOKEN_SHIFT_RIGHT, FBTRACE_OP_SHIFT_RIGHT, FBTRACE_OP_SHIFT_RIGHT_SIGNED, false, false },
	{ TOKEN_EQUAL, FBTRACE_OP_EQUAL, FBTRACE_OP_EQUAL, false, false },
	{ TOKEN_NOT_EQUAL, FBTRACE_OP_NOT_EQUAL, FBTRACE_OP_NOT_EQUAL, false, false },
	{ '<', FBTRACE_OP_LESS, FBTRACE_OP_LESS_SIGNED, false, false },
	{ '>', FBTRACE_OP_LESS, FBTRACE_OP_LESS_SIGNED, true, false },
	{ TOKEN_LESS_EQUAL, FBTRACE_OP_LESS_EQUAL, FBTRACE_OP_LESS_EQUAL_SIGNED, false, false },
	{ TOKEN_GREATER_EQUAL, FBTRACE_OP_LESS_EQUAL, FBTRACE_OP_LESS_EQUAL_SIGNED, true, false },
};

static void wrap(struct generator *gen, unsigned int reg, struct ctype type)
{
	extract(gen, reg, 0, 8 * ctype_size(type), ctype_is_signed(type));
}

static void load_word(struct generator *gen, enum expr_kind kind, unsigned int reg, u32 word)
{
	if (kind == EXPR_RESULT) {
		emit(gen, FBTRACE_OP_VARIABLE, reg, 0, 0,
		     word ? FBTRACE_VARIABLE_RESULT_HIGH : FBTRACE_VARIABLE_RESULT);
		return;
	}
	emit(gen, FBTRACE_OP_ARGUMENT, reg, 0, 0, (s32)word);
	if (gen->argument_words <= word)
		gen->argument_words = word + 1;
	gen->needs_frame |= gen->at_return;
}

static void load_from_words(struct generator *gen, const struct expr *place, unsigned int reg)
{
	u32 word = place->bit_offset / 64, shift = place->bit_offset % 64;

	load_word(gen, place->kind, reg, word);
	/* A member of a packed struct can lie across two words. */
	if (shift + bits_of(place) > 64) {
		extract(gen, reg, shift, 64 - shift, false);
		load_word(gen, place->kind, reg + 1, word + 1);
		load_constant(gen, reg + 2, 64 - shift);
		emit(gen, FBTRACE_OP_SHIFT_LEFT, reg + 1, reg + 1, reg + 2, 0);
		emit(gen, FBTRACE_OP_OR, reg, reg, reg + 1, 0);
		shift = 0;
	}
	extract(gen, reg, shift, bits_of(place), ctype_is_signed(place->type));
}

static void load_from_memory(struct generator *gen, const struct expr *place, unsigned int reg)
{
	u32 shift = place->bit_offset % 8;

	load(gen, place->operands[0], reg);
	emit(gen, FBTRACE_OP_LOAD, reg, reg, (shift + bits_of(place) + 7) / 8,
	     (s32)(place->bit_offset / 8));
	if (place->bit_size || ctype_is_signed(place->type))
		extract(gen, reg, shift, bits_of(place), ctype_is_signed(place->type));
}

static void load_binary(struct generator *gen, const struct expr *expr, unsigned int reg)
{
	const struct operation *operation = operations;

	while (operation->token != expr->op)
		operation++;
	load(gen, expr->operands[0], reg);
	load(gen, expr->operands[1], reg + 1);
	emit(gen, expr->operands[0]->type.is_signed ? operation->if_signed : operation->if_unsigned,
	     reg, reg + operation->swaps, reg + !operation->swaps, 0);
	if (operation->overflows)
		wrap(gen, reg, expr->type);
}

static void load_logical(struct generator *gen, const struct expr *expr, unsigned int reg)
{
	size_t is_false, decided;

	load(gen, expr->operands[0], reg);
	is_false = decided = jump_if_zero(gen, reg);
	if (expr->kind == EXPR_OR) {
		decided = jump(gen);
		land(gen, is_false);
	}
	load(gen, expr->operands[1], reg);
	land(gen, decided);
}

void generate_choice(struct generator *gen, const struct expr *expr, unsigned int reg,
		     void (*branch)(struct generator *, const struct expr *, unsigned int),
		     unsigned int argument)
{
	size_t to_no, to_end;

	load(gen, expr->operands[0], reg);
	to_no = jump_if_zero(gen, reg);
	branch(gen, expr->operands[1], argument);
	to_end = jump(gen);
	land(gen, to_no);
	branch(gen, expr->operands[2], argument);
	land(gen, to_end);
}

static void cut_string(struct generator *gen, const struct expr *string, unsigned int reg)
{
	size_t is_shorter;

	if (!string->number)
		return;
	load_constant(gen, reg + 2, string->number);
	emit(gen, FBTRACE_OP_LESS, reg + 2, reg + 2, reg + 1, 0);
	is_shorter = jump_if_zero(gen, reg + 2);
	load_constant(gen, reg + 1, string->number);
	land(gen, is_shorter);
}

void load_all(struct generator *gen, const struct expr *const *operands, size_t count,
	      unsigned int reg)
{
	for (size_t i = 0; i < count && operands[i]; reg += 1 + is_string(operands[i++]))
		load(gen, operands[i], reg);
}

static void load_string_at(struct generator *gen, const struct expr *string, unsigned int reg)
{
	load(gen, string->operands[0], reg);
	if (!string->operands[1]) {
		load_constant(gen, reg + 1, string->number ?: UINT64_MAX);
		return;
	}
	load(gen, string->operands[1], reg + 1);
	cut_string(gen, string, reg);
}

/* Compares up to a word of the task's name with that many bytes. */
static void match_name(struct generator *gen, const char *bytes, u32 at, u32 size, unsigned int reg)
{
	u64 word = 0;

	memcpy(&word, bytes + at, size);
	emit(gen, FBTRACE_OP_NAME, reg, 0, 0, FBTRACE_NAME_TASK);
	emit(gen, FBTRACE_OP_LOAD, reg, reg, sizeof(word), (s32)at);
	extract(gen, reg, 0, 8 * size, false);
	load_constant(gen, reg + 1, word);
	emit(gen, FBTRACE_OP_EQUAL, reg, reg, reg + 1, 0);
}

static void load_same(struct generator *gen, const struct expr *expr, unsigned int reg)
{
	bool swaps = expr->operands[0]->kind == EXPR_LITERAL;
	const struct expr *name = expr->operands[swaps], *literal = expr->operands[!swaps];
	size_t size = literal->kind == EXPR_LITERAL ? strlen(literal->text) + 1 : SIZE_MAX, differs;

	if (name->kind != EXPR_NAME || name->op != FBTRACE_NAME_TASK || name->number ||
	    literal->number || size > FBTRACE_TASK_NAME_SIZE) {
		load(gen, expr->operands[0], reg);
		load(gen, expr->operands[1], reg + 2);
		emit(gen, FBTRACE_OP_SAME_STRINGS, reg, reg, reg + 2, 0);
		return;
	}
	/* The commonest predicate of all needs no loop. */
	match_name(gen, literal->text, 0, size < sizeof(u64) ? size : sizeof(u64), reg);
	if (size <= sizeof(u64))
		return;
	differs = jump_if_zero(gen, reg);
	match_name(gen, literal->text, sizeof(u64), size - sizeof(u64), reg);
	land(gen, differs);
}

void load(struct generator *gen, const struct expr *expr, unsigned int reg)
{
	if (reg > MAX_OPERAND_REGISTER) {
		cannot_generate(
			gen, expr->at,
			"this needs more than the %d registers; move nested parts to the left",
			FBTRACE_REGISTERS);
		return;
	}
	switch (expr->kind) {
	case EXPR_CONSTANT:
		load_constant(gen, reg, expr->number);
		break;
	case EXPR_VARIABLE:
		emit(gen, FBTRACE_OP_VARIABLE, reg, 0, 0, expr->op);
		gen->needs_frame |= expr->op == FBTRACE_VARIABLE_DURATION;
		break;
	case EXPR_MEMORY:
		load_from_memory(gen, expr, reg);
		break;
	case EXPR_ARGUMENTS:
	case EXPR_RESULT:
		load_from_words(gen, expr, reg);
		break;
	case EXPR_CONVERT:
		load(gen, expr->operands[0], reg);
		/* What becomes a bool is a truth already. */
		if (!ctype_is(expr->type, CTYPE_BOOL) &&
		    !ctype_holds_all_of(expr->type, expr->operands[0]->type))
			wrap(gen, reg, expr->type);
		break;
	case EXPR_BINARY:
		load_binary(gen, expr, reg);
		break;
	case EXPR_AND:
	case EXPR_OR:
		load_logical(gen, expr, reg);
		break;
	case EXPR_CHOICE:
		generate_choice(gen, expr, reg, load, reg);
		break;
	case EXPR_SAME:
		load_same(gen, expr, reg);
		break;
	case EXPR_LITERAL:
		emit(gen, FBTRACE_OP_LITERAL, reg, 0, 0, offset_of_literal(gen, expr));
		break;
	case EXPR_NAME:
		emit(gen, FBTRACE_OP_NAME, reg, 0, 0, expr->op);
		cut_string(gen, expr, reg);
		break;
	case EXPR_STRING_AT:
		load_string_at(gen, expr, reg);
		break;
	case EXPR_SEQUENCE:
		load(gen, expr->operands[0], reg);
		load(gen, expr->operands[1], reg);
		break;
	case EXPR_BOUNDED:
		load(gen, expr->operands[0], reg);
		emit(gen, FBTRACE_OP_BOUND, 0, reg, 0, (s32)expr->number);
		break;
	case EXPR_CALL:
		load_all(gen, expr->operands, FBTRACE_CALL_REGISTERS, reg);
		emit(gen, FBTRACE_OP_CALL, reg, reg, expr->op,
		     (s32)(is_string(expr) ? gen->string_size : FBTRACE_MAX_STRING));
		break;
	case EXPR_FAULT:
		emit(gen, FBTRACE_OP_FAULT, reg, 0, 0, 0);
		move(gen, reg, reg + expr->op);
		break;
	case EXPR_OLD:
	case EXPR_GIVEN:
		move(gen, reg, expr->kind == EXPR_OLD ? gen->old : gen->given);
		break;
	case EXPR_STORED:
	case EXPR_ADDRESS:
	case EXPR_ASSIGN:
	case EXPR_COPY:
	case EXPR_UPDATE:
		load_stored(gen, expr, reg);
		break;
	case EXPR_STACK:
	case EXPR_BYTES:
		break;
	}
}
