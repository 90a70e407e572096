// SPDX-License-Identifier: GPL-2.0
/* Walks an expression's tree. */
#include <fbtrace/row.h>

#include "lang/checker.h"

/* Of nodes within nodes, those of inlines included. */
#define MAX_DEPTH (4 * MAX_HEIGHT)

static const struct expr *need_scalar(struct checker *checker, const struct expr *value,
				      const char *at)
{
	if (!ctype_is_scalar(value->type))
		return reject(checker, at, "this needs a number, not %s",
			      ctype_describe(value->type));
	return value;
}

const struct expr *read_place(struct checker *checker, const struct expr *place,
			      const struct node *node)
{
	if (place->is_guessed)
		warn_once(
			checker, node,
			"BTF has no type for %s, so it is read as %u bytes; to be sure, declare it with extern",
			node->text, place->type.size);
	return value_of(checker, place, node->at);
}

const struct expr *check_value(struct checker *checker, const struct node *node)
{
	return read_place(checker, check_place(checker, node), node);
}

const struct expr *check_scalar(struct checker *checker, const struct node *node)
{
	return need_scalar(checker, check_value(checker, node), node->at);
}

const struct expr *check_integer(struct checker *checker, const struct node *node)
{
	const struct expr *value = check_value(checker, node);

	if (!ctype_is_integer(value->type))
		return reject(checker, node->at, "this needs an integer, not %s",
			      ctype_describe(value->type));
	return value;
}

s64 check_constant(struct checker *checker, const struct node *node, const char *what, s64 min,
		   s64 max)
{
	const struct expr *value = check_value(checker, node);
	__int128 number = fbtrace_widen(value->number, ctype_is_signed(value->type));

	if (value->kind == EXPR_CONSTANT && number >= min && number <= max)
		return (s64)number;
	reject(checker, node->at, "%s must be a constant from %lld to %lld", what, min, max);
	return min;
}

static const struct expr *check_address(struct checker *checker, const struct node *node)
{
	const struct expr *place = check_place(checker, node->operands[0]);

	if (place->kind == EXPR_STORED && ctype_same(place->type, place->variable->type))
		return reject(checker, node->at,
			      "a variable has no address, though its members and elements have");
	return address_of(checker, place, node->at);
}

static const struct expr *check_unary(struct checker *checker, const struct node *node)
{
	const struct expr *operand;

	if (node->op == '&')
		return check_address(checker, node);
	operand = check_value(checker, node->operands[0]);
	if (node->op == '*')
		return dereference(checker,
				   is_string(operand) ? string_address(checker, operand) : operand,
				   node->at);

	operand = need_scalar(checker, operand, node->at);
	if (node->op == '+')
		return convert(checker, operand, ctype_promote(operand->type));
	if (node->op == '!')
		return calculate(checker, TOKEN_EQUAL, operand, constant(checker, INT_TYPE, 0),
				 node->at);
	if (node->op == '~')
		return calculate(checker, '^', operand, constant(checker, INT_TYPE, -1ULL),
				 node->at);
	return calculate(checker, '-', constant(checker, INT_TYPE, 0),
			 convert(checker, operand, ctype_promote(operand->type)), node->at);
}

static const struct expr *check_logical(struct checker *checker, const struct node *node)
{
	const struct expr *left =
		convert(checker, check_scalar(checker, node->operands[0]), BOOL_TYPE);
	const struct expr *right =
		convert(checker, check_scalar(checker, node->operands[1]), BOOL_TYPE);

	if (node->op == TOKEN_XOR)
		return calculate(checker, TOKEN_NOT_EQUAL, left, right, node->at);
	if (left->kind == EXPR_CONSTANT && right->kind == EXPR_CONSTANT)
		return calculate(checker, node->op == TOKEN_AND ? '&' : '|', left, right, node->at);
	return new_expr(checker, (struct expr){ node->op == TOKEN_AND ? EXPR_AND : EXPR_OR,
						INT_TYPE, .operands = { left, right } });
}

static const struct expr *check_sequence(struct checker *checker, const struct node *node)
{
	const struct expr *first = check_effect(checker, node->operands[0]);
	const struct expr *second = check_effect(checker, node->operands[1]);

	return new_expr(checker,
			(struct expr){ EXPR_SEQUENCE, second->type, .operands = { first, second },
				       .is_writable = second->is_writable });
}

static bool is_never_below(const struct expr *value, const struct expr *bound)
{
	return bound->kind == EXPR_CONSTANT && !bound->number && value->kind != EXPR_CONSTANT &&
	       !ctype_is_signed(value->type);
}

const struct expr *reject_binary(struct checker *checker, const char *at)
{
	return reject(
		checker, at,
		"an array of bytes would end at its first 0; take words of it, as in *(u64 *)a, or write str(a) if it is text");
}

/* The kernel's own pointers may be mixed, as a glob's functions differ in their types. */
static bool mixes_pointers(const struct expr *left, const struct expr *right)
{
	return left->type.pointers && right->type.pointers && left->is_writable &&
	       right->is_writable && !ctype_same(left->type, right->type) &&
	       left->type.base != CTYPE_VOID && right->type.base != CTYPE_VOID;
}

static const struct expr *check_binary(struct checker *checker, const struct node *node)
{
	const struct expr *left = check_value(checker, node->operands[0]);
	const struct expr *right = check_value(checker, node->operands[1]);
	int op = node->op;
	bool compares_arrays = left->is_array && right->is_array &&
			       (op == TOKEN_EQUAL || op == TOKEN_NOT_EQUAL);

	if (compares_arrays && (left->is_binary || right->is_binary))
		return reject_binary(checker, node->at);
	if (is_string(left) || is_string(right) || compares_arrays)
		return compare_strings(checker, node, left, right);

	if (mixes_pointers(left, right))
		return reject(checker, node->at, "these point to different types; cast one");
	if ((op == '/' || op == '%') && is_null(right))
		return reject(checker, node->at, "this divides by zero");
	if ((op == '<' && is_never_below(left, right)) ||
	    (op == '>' && is_never_below(right, left)))
		warn_once(
			checker, node,
			"in %s this value is unsigned, so never below 0; cast it to a signed type",
			checker->target->name);
	return calculate(checker, op, left, right, node->at);
}

static const struct expr *check_choice(struct checker *checker, const struct node *node)
{
	const struct expr *test = check_scalar(checker, node->operands[0]);
	const struct expr *yes = check_value(checker, node->operands[1]);
	const struct expr *no = check_value(checker, node->operands[2]);

	if (!is_string(yes) && !is_string(no) && !(yes->is_array && no->is_array))
		return choose(checker, test, yes, no);
	if (!(is_text(yes) || is_null(yes)) || !(is_text(no) || is_null(no)))
		return reject(checker, node->at, "one side of ?: is a string and the other is not");
	return new_expr(checker,
			(struct expr){ EXPR_CHOICE, STRING_TYPE,
				       .operands = { test, need_string(checker, yes, node->at),
						     need_string(checker, no, node->at) } });
}

static const struct expr *check_cast(struct checker *checker, const struct node *node)
{
	struct ctype type = check_type(checker, node->operands[1]);
	const struct expr *value;

	if (ctype_is(type, CTYPE_VOID))
		return new_expr(checker,
				(struct expr){
					EXPR_SEQUENCE, type,
					.operands = { check_effect(checker, node->operands[0]),
						      constant(checker, INT_TYPE, 0) } });
	if (ctype_is(type, CTYPE_STRING))
		return to_string(checker, check_value(checker, node->operands[0]), 0);
	value = check_place(checker, node->operands[0]);
	if (ctype_is(type, CTYPE_STRUCT) && ctype_same(type, value->type))
		return value;
	if (!ctype_is_scalar(type))
		return reject(checker, node->at, "a cast is to an integer or a pointer, not to %s",
			      ctype_describe(type));
	value = value_of(checker, value, node->operands[0]->at);
	if (is_string(value) && type.pointers)
		value = string_address(checker, value);
	return convert(checker, need_scalar(checker, value, node->operands[0]->at), type);
}

static const struct expr *check_sizeof(struct checker *checker, const struct node *node)
{
	const struct expr *place = node_is_type(node) ? NULL : check_place(checker, node);
	struct ctype type = place ? complete_type(checker, place->type, node->at) :
				    check_whole_type(checker, node);

	if (place &&
	    (place->bit_size || ctype_is(type, CTYPE_VOID) || ctype_is(type, CTYPE_FUNCTION)))
		return reject(checker, node->at, "%s has no size in bytes",
			      place->bit_size ? "a bitfield" : ctype_describe(type));
	if (node->kind == NODE_STRING)
		type.size = strlen(node->text) + 1;
	else if (ctype_is(type, CTYPE_STRING))
		type.size = checker->string_size;
	return constant(checker, UNSIGNED_LONG_TYPE, ctype_size(type));
}

static const struct expr *check_offsetof(struct checker *checker, const struct node *node)
{
	struct field field = {};

	if (find_member(checker, check_type(checker, node->operands[0]), node, &field) &&
	    field.bit_size)
		return reject(checker, node->at, "a bitfield has no offset in bytes");
	return constant(checker, UNSIGNED_LONG_TYPE, field.bit_offset / 8);
}

/* As in D, but only where the script itself sets the size. */
static const struct expr *check_string(struct checker *checker, const struct node *node)
{
	return new_expr(checker, (struct expr){ EXPR_LITERAL, STRING_TYPE, .text = node->text,
						.number = checker->script->options.string_size });
}

static const struct expr *check_kind(struct checker *checker, const struct node *node)
{
	switch (node->kind) {
	case NODE_NUMBER:
		return constant(checker, node->type, node->number);
	case NODE_STRING:
		return check_string(checker, node);
	case NODE_KERNEL_NAME:
		return check_kernel_name(checker, node);
	case NODE_TARGET:
		return constant(checker, INT_TYPE, checker->script->target);
	case NODE_NUMBERED_ARGUMENT:
		return check_numbered(checker, node);
	case NODE_MEMBER:
		return check_member(checker, check_place(checker, node->operands[0]), node);
	case NODE_INDEX:
		return check_own_name(checker, node) ?:
			       check_element(checker, check_place(checker, node->operands[0]),
					     node);
	case NODE_UNARY:
		return check_unary(checker, node);
	case NODE_BINARY:
		if (node->op == ',')
			return check_sequence(checker, node);
		return node->op >= TOKEN_AND ? check_logical(checker, node) :
					       check_binary(checker, node);
	case NODE_CHOICE:
		return check_choice(checker, node);
	case NODE_ASSIGN:
		return check_assignment(checker, node);
	case NODE_CAST:
		return check_cast(checker, node);
	case NODE_SIZEOF:
		return check_sizeof(checker, node->operands[0]);
	case NODE_OFFSETOF:
		return check_offsetof(checker, node);
	case NODE_CALL:
		return check_call(checker, node);
	default:
		return check_name(checker, node);
	}
}

const struct expr *check_place(struct checker *checker, const struct node *node)
{
	struct expr *expr;

	if (checker->depth == MAX_DEPTH)
		reject(checker, node->at, "inlines nest too deep here");
	if (checker->failed)
		return constant(checker, INT_TYPE, 0);
	checker->depth++;
	/* Nothing else has it yet. */
	expr = (struct expr *)check_kind(checker, node);
	expr->at = expr->at ?: node->at;
	checker->depth--;
	return expr;
}

const struct expr *check_effect(struct checker *checker, const struct node *node)
{
	const struct expr *place = check_place(checker, node);

	return ctype_is(place->type, CTYPE_VOID) && place->kind > EXPR_STORED ?
		       place :
		       value_of(checker, place, node->at);
}
