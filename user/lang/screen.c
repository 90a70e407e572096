// SPDX-License-Identifier: GPL-2.0
/* Turns a comparison with a constant into the range of raw values that pass it. */
#include "lang/generate.h"

struct test {
	int op;
	struct ctype raw_type, common;
	u64 constant;
	bool constant_first;
};

static bool passes(const struct test *test, u64 raw)
{
	u64 value = ctype_wrap(test->common, ctype_wrap(test->raw_type, raw));

	if (test->constant_first)
		return compare_constants(test->op, test->common, test->constant, value);
	return compare_constants(test->op, test->common, value, test->constant);
}

/* These two return false if every value gives the same answer. */
static bool equality_range(const struct test *test, u64 mask, u64 *low, u64 *high)
{
	u64 raw = test->constant & mask;
	bool equal = test->op == TOKEN_EQUAL;

	*low = equal ? raw : raw + 1;
	*high = equal ? raw : raw - 1;
	return passes(test, raw) == equal;
}

/* Ranked from the least to the greatest, the values change their answer once. Bisect for it. */
static bool order_range(const struct test *test, u64 mask, u64 *low, u64 *high)
{
	u64 sign = ctype_is_signed(test->raw_type) && test->common.is_signed ? mask / 2 + 1 : 0;
	bool least_passes = passes(test, sign);
	u64 before = 0, after = mask;

	if (passes(test, mask ^ sign) == least_passes)
		return false;
	while (after - before > 1) {
		u64 middle = before + (after - before) / 2;

		if (passes(test, middle ^ sign) == least_passes)
			before = middle;
		else
			after = middle;
	}
	*low = (least_passes ? 0 : after) ^ sign;
	*high = (least_passes ? before : mask) ^ sign;
	return true;
}

/* Returns the screen that sees the value, if any, and sets the type that it has there. */
static enum fbtrace_screen screen_of(const struct expr *expr, bool at_return, struct ctype *type)
{
	u64 word = expr->bit_offset / 64;
	enum fbtrace_screen screen;

	if (expr->kind == EXPR_CONVERT) {
		screen = screen_of(expr->operands[0], at_return, type);
		if (ctype_size(expr->type) <= ctype_size(*type))
			*type = expr->type;
		return ctype_holds_all_of(expr->type, *type) ? screen : FBTRACE_SCREEN_NONE;
	}
	*type = expr->type;
	if (expr->kind == EXPR_VARIABLE && expr->op <= FBTRACE_VARIABLE_TID)
		return expr->op == FBTRACE_VARIABLE_PID ? FBTRACE_SCREEN_PID : FBTRACE_SCREEN_TID;
	if (expr->kind != (at_return ? EXPR_RESULT : EXPR_ARGUMENTS) || expr->bit_size ||
	    expr->bit_offset % 64 ||
	    word >= (at_return ? 1 : FBTRACE_SCREENS - FBTRACE_SCREEN_VALUE))
		return FBTRACE_SCREEN_NONE;
	return FBTRACE_SCREEN_VALUE + word;
}

void make_screen(struct fbtrace_program *program, const struct expr *predicate, bool at_return)
{
	const struct expr *seen, *bound;
	enum fbtrace_screen screen;
	u64 mask, low, high;
	struct test test;

	while (predicate->kind == EXPR_AND ||
	       (predicate->kind == EXPR_CONVERT && ctype_is(predicate->type, CTYPE_BOOL)))
		predicate = predicate->operands[0];
	if (predicate->kind != EXPR_BINARY || !is_comparison(predicate->op))
		return;
	test = (struct test){ .op = predicate->op,
			      .constant_first = predicate->operands[0]->kind == EXPR_CONSTANT };
	seen = predicate->operands[test.constant_first];
	bound = predicate->operands[!test.constant_first];
	/* The last conversion is to the type that they are compared in. */
	if (bound->kind != EXPR_CONSTANT || seen->kind != EXPR_CONVERT)
		return;
	screen = screen_of(seen->operands[0], at_return, &test.raw_type);
	test.common = seen->type;
	test.constant = bound->number;
	mask = ~0ULL >> (64 - 8 * ctype_size(test.raw_type));
	if (!screen || !(test.op == TOKEN_EQUAL || test.op == TOKEN_NOT_EQUAL ?
				 equality_range(&test, mask, &low, &high) :
				 order_range(&test, mask, &low, &high)))
		return;
	program->screen = screen;
	program->mask = mask;
	program->low = low;
	program->span = high - low;
}
