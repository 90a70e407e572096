// SPDX-License-Identifier: GPL-2.0
/* What counts as a string, and where it ends. */
#include "lang/checker.h"

bool is_text(const struct expr *value)
{
	return is_string(value) || (value->type.pointers == 1 &&
				    value->type.base == CTYPE_INTEGER && value->type.size == 1);
}

bool is_null(const struct expr *value)
{
	return value->kind == EXPR_CONSTANT && !value->number;
}

const struct expr *literal(struct checker *checker, const char *text)
{
	return new_expr(checker, (struct expr){ EXPR_LITERAL, STRING_TYPE, .text = text });
}

const struct expr *to_string(struct checker *checker, const struct expr *value, u64 length)
{
	struct expr *string;

	if (is_string(value) && !length)
		return value;
	if (is_string(value) && value->kind != EXPR_CHOICE && value->kind < EXPR_LITERAL)
		value = string_address(checker, value);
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

const struct expr *need_string(struct checker *checker, const struct expr *value, const char *at)
{
	if (is_text(value))
		return to_string(checker, value, 0);
	if (!is_null(value))
		reject(checker, at, "this needs a string, not %s; str() reads one at an address",
		       ctype_describe(value->type));
	return new_expr(checker, (struct expr){ EXPR_STRING_AT, STRING_TYPE, at,
						.operands = { constant(checker, LONG_TYPE, 0),
							      constant(checker, LONG_TYPE, 0) } });
}

/* Any but a literal may lack its NUL, and so is copied. */
const struct expr *string_address(struct checker *checker, const struct expr *string)
{
	if (string->kind != EXPR_LITERAL)
		return call(checker, FBTRACE_CALL_FLATTEN, CHAR_POINTER_TYPE, string, NULL);
	return new_expr(checker, (struct expr){ EXPR_LITERAL, CHAR_POINTER_TYPE,
						.text = string->text, .number = string->number });
}

const struct expr *compare_strings(struct checker *checker, const struct node *node,
				   const struct expr *left, const struct expr *right)
{
	const struct expr *zero = constant(checker, INT_TYPE, 0), *same;
	const struct expr *other = is_string(left) ? right : left;

	if (!is_comparison(node->op))
		return reject(checker, node->at, "strings can only be compared%s",
			      node->op == '+' ? "; strjoin() joins them" : "");
	if (!is_text(other) && !is_null(other))
		return reject(checker, node->at,
			      "a string cannot be compared with %s; str() reads one at an address",
			      ctype_describe(other->type));
	left = need_string(checker, left, node->at);
	right = need_string(checker, right, node->at);
	if (node->op != TOKEN_EQUAL && node->op != TOKEN_NOT_EQUAL)
		return calculate(checker, node->op,
				 call(checker, FBTRACE_CALL_COMPARE, LONG_TYPE, left, right), zero,
				 node->at);
	same = new_expr(checker, (struct expr){ EXPR_SAME, INT_TYPE, node->at,
						.operands = { left, right } });
	return node->op == TOKEN_EQUAL ? same :
					 calculate(checker, TOKEN_EQUAL, same, zero, node->at);
}
