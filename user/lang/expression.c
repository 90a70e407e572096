// SPDX-License-Identifier: GPL-2.0
/* Walks an expression's tree. */
#include "lang/generator.h"

/* An operation may use two registers above its operand's. */
#define MAX_OPERAND_REGISTER (FBTRACE_REGISTERS - 3)

struct value need_scalar(struct generator *gen, struct value value, const char *at)
{
	if (!ctype_is_scalar(value.type))
		return reject(gen, at, "this needs a number, not %s", ctype_describe(value.type));
	return value;
}

struct value evaluate(struct generator *gen, const struct node *node, unsigned int reg)
{
	return fetch(gen, locate(gen, node, reg), node->at);
}

struct value evaluate_scalar(struct generator *gen, const struct node *node, unsigned int reg)
{
	return need_scalar(gen, evaluate(gen, node, reg), node->at);
}

static struct value unary(struct generator *gen, const struct node *node, unsigned int reg)
{
	struct value value = locate(gen, node->operands[0], reg);

	if (node->op == '&') {
		if (value.place != IN_MEMORY || value.bit_size)
			return reject(gen, node->at, "this has no address");
		return address_of(gen, value);
	}
	value = fetch(gen, value, node->operands[0]->at);
	if (node->op == '*')
		return dereference(gen, value, node->at);

	value = need_scalar(gen, value, node->at);
	if (node->op == '+')
		return convert(gen, value, ctype_promote(value.type));
	if (node->op == '!')
		return calculate(gen, TOKEN_EQUAL, value, constant_value(INT_TYPE, reg + 1, 0),
				 node->at);
	return calculate(gen, node->op == '-' ? '*' : '^', value,
			 constant_value(INT_TYPE, reg + 1, -1ULL), node->at);
}

static bool is_logical(const struct node *node)
{
	return node->kind == NODE_BINARY && (node->op == TOKEN_AND || node->op == TOKEN_OR);
}

/* Leaves 0 or 1 in the register. */
static void evaluate_truth(struct generator *gen, const struct node *node, unsigned int reg)
{
	struct value value = evaluate_scalar(gen, node, reg);

	if (!is_logical(node) && !(node->kind == NODE_BINARY && is_comparison(node->op)))
		value = convert(gen, value, (struct ctype){ .base = CTYPE_BOOL, .size = 1 });
	to_register(gen, value);
}

static struct value logical(struct generator *gen, const struct node *node, unsigned int reg)
{
	size_t decided;

	evaluate_truth(gen, node->operands[0], reg);
	if (node->op == TOKEN_AND) {
		decided = emit(gen, FBTRACE_OP_JUMP_IF_ZERO, 0, reg, 0, 0);
	} else {
		emit(gen, FBTRACE_OP_JUMP_IF_ZERO, 0, reg, 0, 1);
		decided = emit(gen, FBTRACE_OP_JUMP, 0, 0, 0, 0);
	}
	evaluate_truth(gen, node->operands[1], reg);
	land(gen, decided);
	return register_value(INT_TYPE, reg);
}

static struct value compare_strings(struct generator *gen, const struct node *node,
				    struct value left, struct value right, unsigned int reg)
{
	if (node->op != TOKEN_EQUAL && node->op != TOKEN_NOT_EQUAL)
		return reject(gen, node->at, "strings take only == and !=");
	if (!is_text(left) || !is_text(right))
		return reject(gen, node->at,
			      "a string cannot be compared with %s; str() reads one at an address",
			      ctype_describe(is_text(left) ? right.type : left.type));
	emit_string(gen, left, 0);
	emit_string(gen, right, 0);
	emit(gen, FBTRACE_OP_SAME_STRINGS, reg, 0, 0, 0);
	gen->string_tests++;
	if (node->op == TOKEN_EQUAL)
		return register_value(INT_TYPE, reg);
	return calculate(gen, '^', register_value(INT_TYPE, reg),
			 constant_value(INT_TYPE, reg + 1, 1), node->at);
}

static bool is_never_below(struct value value, struct value bound)
{
	return bound.place == IN_CONSTANT && !bound.constant && value.place != IN_CONSTANT &&
	       !ctype_is_signed(value.type);
}

static struct value binary(struct generator *gen, const struct node *node, unsigned int reg)
{
	struct value left = evaluate(gen, node->operands[0], reg), right;
	unsigned int string_tests = gen->string_tests;
	int op = node->op;

	right = evaluate(gen, node->operands[1], reg + 1);
	/* The machine remembers only its last two fields, and would have lost the left one. */
	if (left.place == IN_OUTPUT && gen->string_tests != string_tests)
		return reject(gen, node->at,
			      "the right side compares strings itself; swap the sides");
	if (left.place == IN_OUTPUT || right.place == IN_OUTPUT ||
	    (left.array_size && right.array_size && (op == TOKEN_EQUAL || op == TOKEN_NOT_EQUAL)))
		return compare_strings(gen, node, left, right, reg);

	if ((op == '<' && is_never_below(left, right)) ||
	    (op == '>' && is_never_below(right, left)))
		warn_once(
			gen, node,
			"in %s this value is unsigned, so never below 0; cast it to a signed type",
			gen->target->name);
	if (node == gen->screened && is_comparison(op))
		make_screen(&gen->program, op, left, right);
	return calculate(gen, op, left, right, node->at);
}

static struct value evaluate_branch(struct generator *gen, const struct node *node,
				    unsigned int reg)
{
	struct value value = evaluate(gen, node, reg);

	to_register(gen, value);
	if (value.place == IN_CONSTANT)
		value.place = IN_REGISTER;
	return value;
}

static struct value choice(struct generator *gen, const struct node *node, unsigned int reg)
{
	struct value test = evaluate_scalar(gen, node->operands[0], reg), yes, no;
	size_t to_no = emit(gen, FBTRACE_OP_JUMP_IF_ZERO, 0, to_register(gen, test), 0, 0),
	       from_yes;
	struct ctype type;

	yes = evaluate_branch(gen, node->operands[1], reg);
	from_yes = emit(gen, FBTRACE_OP_JUMP, 0, 0, 0, 0);
	land(gen, to_no);
	no = evaluate_branch(gen, node->operands[2], reg);

	if (yes.place == IN_OUTPUT || no.place == IN_OUTPUT || (yes.array_size && no.array_size)) {
		size_t from_no;

		if (!is_text(yes) || !is_text(no))
			return reject(gen, node->at,
				      "one side of ?: is a string and the other is not");
		/* Only now is it known that the first branch must end as a string. */
		emit_string(gen, no, 0);
		from_no = emit(gen, FBTRACE_OP_JUMP, 0, 0, 0, 0);
		land(gen, from_yes);
		emit_string(gen, yes, 0);
		land(gen, from_no);
		return string_value();
	}

	land(gen, from_yes);
	if (yes.type.pointers && (!no.type.pointers || yes.type.base != CTYPE_VOID))
		return register_value(yes.type, reg);
	if (no.type.pointers)
		return register_value(no.type, reg);
	type = ctype_common(yes.type, no.type);
	if (!type.is_signed)
		emit_wrap(gen, reg, type);
	return register_value(type, reg);
}

static struct value cast(struct generator *gen, const struct node *node, unsigned int reg)
{
	const struct btf *btf = gen->target->btf;
	struct ctype type = node->type;

	if (node->text) {
		u32 id = find_type(&gen->compiler->state->names, btf, node->text, node->op);

		if (!id)
			return reject(gen, node->at, "the BTF of %s has no such type as '%.60s'",
				      gen->target->name, node->text);
		type = ctype_from_btf(btf, id);
		type.pointers += node->type.pointers;
	}
	if (!ctype_is_scalar(type))
		return reject(gen, node->at, "a cast is to an integer or a pointer, not to %s",
			      ctype_describe(type));
	return convert(gen, evaluate_scalar(gen, node->operands[0], reg), type);
}

struct value locate(struct generator *gen, const struct node *node, unsigned int reg)
{
	if (reg > MAX_OPERAND_REGISTER || gen->failed)
		return reject(
			gen, node->at,
			"this needs more than the %d registers; move nested parts to the left",
			FBTRACE_REGISTERS);

	switch (node->kind) {
	case NODE_NUMBER:
		return constant_value(node->type, reg, node->number);
	case NODE_STRING:
		return emit_literal(gen, node->text);
	case NODE_MEMBER:
		return locate_member(gen, node, reg);
	case NODE_INDEX:
		return locate_element(gen, node, reg);
	case NODE_UNARY:
		return unary(gen, node, reg);
	case NODE_BINARY:
		return is_logical(node) ? logical(gen, node, reg) : binary(gen, node, reg);
	case NODE_CHOICE:
		return choice(gen, node, reg);
	case NODE_CAST:
		return cast(gen, node, reg);
	case NODE_STR:
		return emit_string(gen, evaluate(gen, node->operands[0], reg), node->number);
	case NODE_STACK:
		return reject(gen, node->at,
			      "a stack can only be an action or an aggregation's key");
	default:
		return locate_name(gen, node, reg);
	}
}
