// SPDX-License-Identifier: GPL-2.0
/* What counts as a string, and where it ends. */
#include "lang/checker.h"

bool is_text(const struct expr *value)
{
	return is_string(value) || (value->type.pointers == 1 &&
				    value->type.base == CTYPE_INTEGER && value->type.size == 1);
}

const struct expr *to_string(struct checker *checker, const struct expr *value, u64 length)
{
	struct expr *string;

	if (is_string(value) && !length)
		return value;
	if (is_string(value))
		string = new_expr(checker, *value);
	else
		string = new_expr(checker,
				  (struct expr){ EXPR_STRING_AT, STRING_TYPE, value->at,
						 .operands = { value },
						 .number = value->is_array ? value->number : 0 });
	if (string->kind == EXPR_CHOICE) {
		string->operands[1] = to_string(checker, string->operands[1], length);
		string->operands[2] = to_string(checker, string->operands[2], length);
	} else if (length) {
		string->number = string->number && string->number < length ? string->number :
									     length;
		string->is_sized = true;
	}
	return string;
}

const struct expr *compare_strings(struct checker *checker, const struct node *node,
				   const struct expr *left, const struct expr *right)
{
	const struct expr *same;

	if (node->op != TOKEN_EQUAL && node->op != TOKEN_NOT_EQUAL)
		return reject(checker, node->at, "strings take only == and !=");
	if (!is_text(left) || !is_text(right))
		return reject(checker, node->at,
			      "a string cannot be compared with %s; str() reads one at an address",
			      ctype_describe(is_text(left) ? right->type : left->type));
	same = new_expr(checker, (struct expr){ EXPR_SAME, INT_TYPE, node->at,
						.operands = { to_string(checker, left, 0),
							      to_string(checker, right, 0) } });
	if (node->op == TOKEN_EQUAL)
		return same;
	return calculate(checker, TOKEN_EQUAL, same, constant(checker, INT_TYPE, 0), node->at);
}
