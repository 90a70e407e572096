// SPDX-License-Identifier: GPL-2.0
/* C's conversions and operators on integers and pointers, with constants folded. */
#include "lang/checker.h"

bool is_comparison(int op)
{
	return op == '<' || op == '>' || (op >= TOKEN_LESS_EQUAL && op <= TOKEN_NOT_EQUAL);
}

static bool compare_constants(int op, struct ctype type, u64 left, u64 right)
{
	bool less = type.is_signed ? (s64)left < (s64)right : left < right;

	if (left == right)
		return op == TOKEN_EQUAL || op == TOKEN_LESS_EQUAL || op == TOKEN_GREATER_EQUAL;
	if (op == TOKEN_EQUAL || op == TOKEN_NOT_EQUAL)
		return op == TOKEN_NOT_EQUAL;
	return less == (op == '<' || op == TOKEN_LESS_EQUAL);
}

static u64 fold_division(int op, struct ctype type, u64 left, u64 right)
{
	if (!type.is_signed)
		return op == '/' ? left / right : left % right;
	/* Dividing the lowest number by -1 would trap. */
	if ((s64)right == -1)
		return op == '/' ? -left : 0;
	return op == '/' ? (s64)left / (s64)right : (s64)left % (s64)right;
}

static u64 fold(int op, struct ctype type, u64 left, u64 right)
{
	switch (op) {
	case '+':
		return left + right;
	case '-':
		return left - right;
	case '*':
		return left * right;
	case '/':
	case '%':
		return fold_division(op, type, left, right);
	case '&':
		return left & right;
	case '|':
		return left | right;
	case '^':
		return left ^ right;
	case TOKEN_SHIFT_LEFT:
		return left << right % 64;
	case TOKEN_SHIFT_RIGHT:
		return type.is_signed ? (u64)((s64)left >> right % 64) : left >> right % 64;
	default:
		return compare_constants(op, type, left, right);
	}
}

static bool is_truth(const struct expr *expr)
{
	return expr->kind == EXPR_AND || expr->kind == EXPR_OR || expr->kind == EXPR_SAME ||
	       (expr->kind == EXPR_BINARY && is_comparison(expr->op));
}

const struct expr *convert(struct checker *checker, const struct expr *expr, struct ctype type)
{
	if (ctype_is(type, CTYPE_BOOL) && !is_truth(expr))
		expr = calculate(checker, TOKEN_NOT_EQUAL, expr, constant(checker, INT_TYPE, 0),
				 NULL);
	if (expr->kind == EXPR_CONSTANT)
		return constant(checker, type, ctype_wrap(type, expr->number));
	return new_expr(checker, (struct expr){ EXPR_CONVERT, type, expr->at, .operands = { expr },
						.is_writable = expr->is_writable });
}

/* C leaves these undefined. D's scripts write times and sizes so, as in 5 * 1000000000. */
static bool outgrows_int(int op, struct ctype type, const struct expr *left,
			 const struct expr *right)
{
	u64 product = left->number * right->number;

	if (left->kind != EXPR_CONSTANT || right->kind != EXPR_CONSTANT || !type.is_signed)
		return false;
	return op == '*' ? product != ctype_wrap(type, product) :
			   op == TOKEN_SHIFT_LEFT && right->number >= 32;
}

static const struct expr *on_integers(struct checker *checker, int op, const struct expr *left,
				      const struct expr *right)
{
	bool is_shift = op == TOKEN_SHIFT_LEFT || op == TOKEN_SHIFT_RIGHT;
	struct ctype type = is_shift ? ctype_promote(left->type) :
				       ctype_common(left->type, right->type);
	struct ctype result = is_comparison(op) ? INT_TYPE : type;

	if (outgrows_int(op, type, left, right))
		result = type = LONG_TYPE;
	left = convert(checker, left, type);
	if (!is_shift)
		right = convert(checker, right, type);
	/* A division by zero is a fault only if it is reached. */
	if (left->kind == EXPR_CONSTANT && right->kind == EXPR_CONSTANT &&
	    (right->number || (op != '/' && op != '%')))
		return constant(checker, result,
				ctype_wrap(result, fold(op, type, left->number, right->number)));
	return new_expr(checker,
			(struct expr){ EXPR_BINARY, result, left->at, .op = op,
				       .operands = { left, right },
				       .is_writable = left->is_writable || right->is_writable });
}

/* Multiplies or divides by the size of what @pointer points to. */
static const struct expr *scale(struct checker *checker, int op, const struct expr *value,
				struct ctype pointer, const char *at)
{
	pointer.pointers--;
	pointer = complete_type(checker, pointer, at);
	value = convert(checker, value, LONG_TYPE);
	if (ctype_size(pointer) <= 1)
		return value;
	return on_integers(checker, op, value, constant(checker, LONG_TYPE, ctype_size(pointer)));
}

const struct expr *calculate(struct checker *checker, int op, const struct expr *left,
			     const struct expr *right, const char *at)
{
	struct ctype pointer = left->type.pointers ? left->type : right->type;

	/* Unlike C, the other operators take a pointer as its address, which masks need. */
	if (!pointer.pointers || (op != '+' && op != '-'))
		return on_integers(checker, op, left, right);
	if (right->type.pointers && (op == '+') == !!left->type.pointers)
		return reject(checker, at, "a pointer cannot be %s; cast it to long",
			      op == '+' ? "added to a pointer" : "taken from an integer");
	if (left->type.pointers && right->type.pointers)
		return scale(checker, '/', on_integers(checker, op, left, right), pointer, at);
	if (left->type.pointers)
		right = scale(checker, '*', right, pointer, at);
	else
		left = scale(checker, '*', left, pointer, at);
	return convert(checker, on_integers(checker, op, left, right), pointer);
}

const struct expr *choose(struct checker *checker, const struct expr *test, const struct expr *yes,
			  const struct expr *no)
{
	struct ctype type = ctype_common(yes->type, no->type);

	if (yes->type.pointers && (!no->type.pointers || yes->type.base != CTYPE_VOID))
		type = yes->type;
	else if (no->type.pointers)
		type = no->type;
	if (test->kind == EXPR_CONSTANT && (test->number ? yes : no)->kind == EXPR_CONSTANT)
		return convert(checker, test->number ? yes : no, type);
	return new_expr(checker,
			(struct expr){ EXPR_CHOICE, type,
				       .operands = { test, convert(checker, yes, type),
						     convert(checker, no, type) },
				       .code_flags = yes->code_flags & no->code_flags,
				       .is_writable = yes->is_writable && no->is_writable });
}
