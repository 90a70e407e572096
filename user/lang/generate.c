// SPDX-License-Identifier: GPL-2.0
/*
 * An expression is given a register for its result, and may use those above it. A
 * register always holds its value extended to 64 bits as the type says.
 */
#include <stdint.h>

#include <fbtrace/field.h>

#include "lang/generate.h"
#include "lang/memo.h"

#define KEY_FRAMES 32
#define EVENT_FRAMES 64
#define NO_JUMP SIZE_MAX

/* An operation may use two registers above its operand's. */
#define MAX_OPERAND_REGISTER (FBTRACE_REGISTERS - 3)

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

PRINTF(3) static void give_up(struct generator *gen, const char *at, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (!gen->failed)
		script_text_vfail(gen->body->input, at ?: gen->body->at, format, args);
	va_end(args);
	gen->failed = true;
}

/* Does the instruction do the same, and cause no fault, at every call of one task on one CPU? */
static bool depends_on_task_alone(const struct fbtrace_insn *insn)
{
	switch (insn->op) {
	case FBTRACE_OP_VARIABLE:
		return insn->imm == FBTRACE_VARIABLE_PID || insn->imm == FBTRACE_VARIABLE_TID ||
		       insn->imm == FBTRACE_VARIABLE_CPU;
	case FBTRACE_OP_AGGREGATE:
		return insn->b == FBTRACE_AGGREGATE_COUNT;
	case FBTRACE_OP_END ... FBTRACE_OP_JUMP_IF_ZERO:
	case FBTRACE_OP_CONSTANT ... FBTRACE_OP_CONSTANT_HIGH:
	case FBTRACE_OP_EXTRACT ... FBTRACE_OP_MULTIPLY:
	case FBTRACE_OP_AND ... FBTRACE_OP_PUT_INTEGER:
	case FBTRACE_OP_PUT_LITERAL ... FBTRACE_OP_PUT_NAME:
		return true;
	default:
		return false;
	}
}

/* Returns the instruction's index. */
static size_t emit(struct generator *gen, enum fbtrace_op op, unsigned int dst, unsigned int a,
		   unsigned int b, s32 imm)
{
	struct fbtrace_insn insn = { op, dst, a, b, imm };

	gen->does_more |= !depends_on_task_alone(&insn);
	gen->counts += op == FBTRACE_OP_AGGREGATE;
	*vec_add(&gen->code) = insn;
	return gen->code.count - 1;
}

static size_t jump(struct generator *gen)
{
	return emit(gen, FBTRACE_OP_JUMP, 0, 0, 0, 0);
}

static size_t jump_if_zero(struct generator *gen, unsigned int reg)
{
	return emit(gen, FBTRACE_OP_JUMP_IF_ZERO, 0, reg, 0, 0);
}

/* Makes the next instruction the target of the one at @from. */
static void land(struct generator *gen, size_t from)
{
	if (from != NO_JUMP)
		gen->code.items[from].imm = (s32)(gen->code.count - from - 1);
}

static void load_constant(struct generator *gen, unsigned int reg, u64 constant)
{
	emit(gen, FBTRACE_OP_CONSTANT, reg, 0, 0, (s32)constant);
	if (constant != ctype_wrap(INT_TYPE, constant))
		emit(gen, FBTRACE_OP_CONSTANT_HIGH, reg, 0, 0, (s32)(constant >> 32));
}

static void extract(struct generator *gen, unsigned int reg, u32 from, u32 bits, bool is_signed)
{
	if (bits < 64)
		emit(gen, is_signed ? FBTRACE_OP_EXTRACT_SIGNED : FBTRACE_OP_EXTRACT, reg, reg,
		     from, (s32)bits);
}

static void wrap(struct generator *gen, unsigned int reg, struct ctype type)
{
	extract(gen, reg, 0, 8 * ctype_size(type), ctype_is_signed(type));
}

static u32 bits_of(const struct expr *place)
{
	return place->bit_size ?: 8 * ctype_size(place->type);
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

static void load(struct generator *gen, const struct expr *expr, unsigned int reg);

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

/* @branch is load or put, and takes @argument. */
static void generate_choice(struct generator *gen, const struct expr *expr, unsigned int reg,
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

static s32 offset_of_literal(struct generator *gen, const struct expr *literal)
{
	struct literals *literals = gen->literals;
	s32 end = (s32)literals->bytes.length, *offset;
	struct text key = {};

	text_add_bytes(&key, literal->text, strnlen(literal->text, literal->number ?: SIZE_MAX));
	text_add_char(&key, '\0');
	offset = memo_get(&literals->offsets, &key);
	if (!offset) {
		offset = memo_add(&literals->offsets, &key, &end, sizeof(end));
		text_add_bytes(&literals->bytes, key.data, key.length);
	}
	text_free(&key);
	return *offset;
}

void literals_free(struct literals *literals)
{
	text_free(&literals->bytes);
	memo_free(&literals->offsets);
}

static void load_name(struct generator *gen, const struct expr *name, unsigned int reg)
{
	size_t is_shorter;

	emit(gen, FBTRACE_OP_NAME, reg, 0, 0, name->op);
	if (!name->number)
		return;
	load_constant(gen, reg + 2, name->number);
	emit(gen, FBTRACE_OP_LESS, reg + 2, reg + 2, reg + 1, 0);
	is_shorter = jump_if_zero(gen, reg + 2);
	load_constant(gen, reg + 1, name->number);
	land(gen, is_shorter);
}

static void load(struct generator *gen, const struct expr *expr, unsigned int reg)
{
	if (reg > MAX_OPERAND_REGISTER) {
		give_up(gen, expr->at,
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
		load(gen, expr->operands[0], reg);
		load(gen, expr->operands[1], reg + 2);
		emit(gen, FBTRACE_OP_SAME_STRINGS, reg, reg, reg + 2, 0);
		break;
	case EXPR_LITERAL:
		emit(gen, FBTRACE_OP_LITERAL, reg, 0, 0, offset_of_literal(gen, expr));
		break;
	case EXPR_NAME:
		load_name(gen, expr, reg);
		break;
	case EXPR_STRING_AT:
		load(gen, expr->operands[0], reg);
		load_constant(gen, reg + 1, expr->number ?: UINT64_MAX);
		gen->does_more = true;
		break;
	case EXPR_STACK:
		break;
	}
}

static void output_string(struct generator *gen, const struct expr *string, unsigned int limit)
{
	if (string->kind == EXPR_CHOICE) {
		generate_choice(gen, string, 0, output_string, limit);
	} else if (string->kind == EXPR_LITERAL) {
		emit(gen, FBTRACE_OP_PUT_LITERAL, 0, 0, 0, offset_of_literal(gen, string));
	} else if (string->kind == EXPR_NAME && !string->number) {
		emit(gen, FBTRACE_OP_PUT_NAME, 0, 0, 0, string->op);
	} else {
		load(gen, string, 0);
		emit(gen, FBTRACE_OP_PUT_STRING, 0, 0, 0,
		     (s32)(string->is_sized ? string->number : limit));
	}
}

static void put_field(struct generator *gen, const struct expr *field, bool is_key)
{
	unsigned int flags = field->is_code		  ? FBTRACE_FIELD_CODE :
			     field->type.pointers	  ? FBTRACE_FIELD_POINTER :
			     ctype_is_signed(field->type) ? FBTRACE_FIELD_SIGNED :
							    0;

	if (field->kind == EXPR_STACK) {
		emit(gen, field->op, 0, 0, 0,
		     (s32)field->number ?:
			     is_key	? KEY_FRAMES :
					  EVENT_FRAMES);
	} else if (ctype_is(field->type, CTYPE_STRING)) {
		output_string(gen, field, is_key ? gen->key_size : gen->string_size);
	} else {
		load(gen, field, 0);
		emit(gen, FBTRACE_OP_PUT_INTEGER, 0, 0, flags, (s32)ctype_size(field->type));
	}
}

static void generate_action(struct generator *gen, const struct typed_action *typed)
{
	const struct action *action = typed->action;

	if (action->kind != ACTION_EXIT && action->kind != ACTION_SNAPSHOT)
		emit(gen, FBTRACE_OP_PUT_OUTPUT, 0, 0, 0, (s32)action->output);
	vec_for_each(field, &typed->fields)
		put_field(gen, *field, action->kind == ACTION_AGGREGATE);
	if (typed->value)
		load(gen, typed->value, 0);

	if (action->kind == ACTION_EXIT)
		emit(gen, FBTRACE_OP_EXIT, 0, 0, 0, 0);
	else if (action->kind == ACTION_SNAPSHOT)
		emit(gen, FBTRACE_OP_SNAPSHOT, 0, 0, 0, 0);
	else if (action->kind == ACTION_AGGREGATE)
		emit(gen, FBTRACE_OP_AGGREGATE, 0, 0,
		     gen->script->outputs.items[action->output].function,
		     !typed->value || ctype_is_signed(typed->value->type));
}

/* Before any ACTION a fault ends the run, and that will do if its target would be the END. */
static size_t guard(struct generator *gen, bool reaches_end)
{
	if (reaches_end && !gen->has_action)
		return NO_JUMP;
	gen->has_action = true;
	return emit(gen, FBTRACE_OP_ACTION, 0, 0, 0, 0);
}

static void generate_clause(struct generator *gen, const struct typed_body *typed, bool is_last)
{
	size_t on_fault = NO_JUMP, if_false = NO_JUMP;

	gen->body = typed->body;
	if (typed->predicate) {
		on_fault = guard(gen, is_last);
		load(gen, typed->predicate, 0);
		if_false = jump_if_zero(gen, 0);
	}
	if (!typed->actions.count || body_records(typed->body))
		emit(gen, FBTRACE_OP_RECORD, 0, 0, 0, 0);
	for (size_t i = 0; i < typed->actions.count; i++) {
		size_t own = guard(gen, is_last && i + 1 == typed->actions.count);

		generate_action(gen, &typed->actions.items[i]);
		land(gen, own);
	}
	land(gen, on_fault);
	land(gen, if_false);

	if (gen->code.count >= FBTRACE_MAX_RUN)
		give_up(gen, NULL, "the clauses at one point need more than %d instructions",
			FBTRACE_MAX_RUN);
}

void generate_body(struct generator *gen, const struct typed_body *typed, bool new_calls_only,
		   bool is_last)
{
	size_t if_old = NO_JUMP;

	if (new_calls_only) {
		emit(gen, FBTRACE_OP_VARIABLE, 0, 0, 0, FBTRACE_VARIABLE_IS_NEW_CALL);
		if_old = jump_if_zero(gen, 0);
	}
	if (typed)
		generate_clause(gen, typed, is_last);
	else
		emit(gen, FBTRACE_OP_RECORD, 0, 0, 0, 0);
	land(gen, if_old);
}

void generate_end(struct generator *gen)
{
	emit(gen, FBTRACE_OP_END, 0, 0, 0, 0);
}

bool generated_tally(const struct generator *gen)
{
	return gen->counts == 1 && !gen->does_more;
}
