// SPDX-License-Identifier: GPL-2.0
/* C's binary operators on the machine's 64-bit registers, with constants folded. */
#include "lang/generator.h"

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

static const struct operation *find_operation(int token)
{
	const struct operation *operation = operations;

	while (operation->token != token)
		operation++;
	return operation;
}

bool is_comparison(int op)
{
	return op == '<' || op == '>' || (op >= TOKEN_LESS_EQUAL && op <= TOKEN_NOT_EQUAL);
}

bool compare_constants(int op, struct ctype type, u64 left, u64 right)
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

static struct value on_integers(struct generator *gen, int op, struct value left,
				struct value right)
{
	bool is_shift = op == TOKEN_SHIFT_LEFT || op == TOKEN_SHIFT_RIGHT;
	struct ctype type = is_shift ? ctype_promote(left.type) :
				       ctype_common(left.type, right.type);
	struct ctype result = is_comparison(op) ? INT_TYPE : type;
	const struct operation *operation = find_operation(op);
	unsigned int reg = left.reg, a, b;

	left = convert(gen, left, type);
	if (!is_shift)
		right = convert(gen, right, type);
	/* A division by zero is a fault only if it is reached. */
	if (left.place == IN_CONSTANT && right.place == IN_CONSTANT &&
	    (right.constant || (op != '/' && op != '%')))
		return constant_value(result, reg,
				      ctype_wrap(result,
						 fold(op, type, left.constant, right.constant)));

	a = to_register(gen, left);
	b = to_register(gen, right);
	emit(gen, type.is_signed ? operation->if_signed : operation->if_unsigned, reg,
	     operation->swaps ? b : a, operation->swaps ? a : b, 0);
	if (operation->overflows)
		emit_wrap(gen, reg, type);
	return register_value(result, reg);
}

/* Multiplies or divides by the size of what @pointer points to, with the help of @spare. */
static struct value scale(struct generator *gen, int op, struct value value, struct ctype pointer,
			  unsigned int spare)
{
	pointer.pointers--;
	value = convert(gen, value, LONG_TYPE);
	if (ctype_size(pointer) <= 1)
		return value;
	return on_integers(gen, op, value, constant_value(LONG_TYPE, spare, ctype_size(pointer)));
}

struct value calculate(struct generator *gen, int op, struct value left, struct value right,
		       const char *at)
{
	struct ctype pointer = left.type.pointers ? left.type : right.type;
	unsigned int spare = right.reg + 1;

	/* Unlike C, the other operators take a pointer as its address, which masks need. */
	if (!pointer.pointers || (op != '+' && op != '-'))
		return on_integers(gen, op, left, right);
	if (right.type.pointers && (op == '+') == !!left.type.pointers)
		return reject(gen, at, "a pointer cannot be %s; cast it to long",
			      op == '+' ? "added to a pointer" : "taken from an integer");
	if (left.type.pointers && right.type.pointers)
		return scale(gen, '/', on_integers(gen, op, left, right), pointer, spare);
	if (left.type.pointers)
		right = scale(gen, '*', right, pointer, spare);
	else
		left = scale(gen, '*', left, pointer, spare);
	return convert(gen, on_integers(gen, op, left, right), pointer);
}
