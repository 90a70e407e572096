// SPDX-License-Identifier: GPL-2.0
/* Turns a comparison with a constant into the range of raw values that pass it. */
#include "lang/generator.h"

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

void make_screen(struct fbtrace_program *program, int op, struct value left, struct value right)
{
	struct test test = { .op = op, .constant_first = left.place == IN_CONSTANT };
	struct value seen = test.constant_first ? right : left;
	struct value bound = test.constant_first ? left : right;
	u64 mask, low, high;

	if (!seen.screen || bound.place != IN_CONSTANT)
		return;
	test.raw_type = seen.screen_type;
	test.common = ctype_common(left.type, right.type);
	test.constant = ctype_wrap(test.common, bound.constant);
	mask = ~0ULL >> (64 - 8 * ctype_size(test.raw_type));
	if (op == TOKEN_EQUAL || op == TOKEN_NOT_EQUAL ? !equality_range(&test, mask, &low, &high) :
							 !order_range(&test, mask, &low, &high))
		return;
	program->screen = seen.screen;
	program->mask = mask;
	program->low = low;
	program->span = high - low;
}
