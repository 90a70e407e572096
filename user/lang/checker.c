// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>

#include "lang/checker.h"
#include "lang/memo.h"

/* Inlines of inlines can multiply a short text. */
#define MAX_EXPRS 200000

struct expr *new_expr(struct checker *checker, struct expr expr)
{
	struct expr *copy = xzalloc(sizeof(*copy));

	*copy = expr;
	*vec_add(&checker->typed->exprs) = copy;
	if (checker->typed->exprs.count == MAX_EXPRS)
		reject(checker, checker->typed->body->at,
		       "this is too large, once its inlines are expanded");
	return copy;
}

const struct expr *constant(struct checker *checker, struct ctype type, u64 number)
{
	return new_expr(checker, (struct expr){ EXPR_CONSTANT, type, .number = number });
}

const struct expr *reject(struct checker *checker, const char *at, const char *format, ...)
{
	va_list args;

	at = at ?: checker->typed->body->at;
	va_start(args, format);
	if (checker->explain && !checker->failed)
		script_text_vfail(script_input(checker->script, at), at, format, args);
	va_end(args);
	checker->failed = true;
	return constant(checker, INT_TYPE, 0);
}

void warn_once(struct checker *checker, const struct node *node, const char *format, ...)
{
	struct text key = {};
	char message[1024];
	va_list args;

	/* However often a name is used, it is the same mistake. */
	key_add(&key, node->kind == NODE_NAME ? 0 : (uintptr_t)node);
	text_add(&key, node->text ?: "");
	if (checker->warn && !checker->failed && !memo_get(&checker->memory->warned, &key)) {
		memo_add(&checker->memory->warned, &key, "", 1);
		va_start(args, format);
		vsnprintf(message, sizeof(message), format, args);
		va_end(args);
		script_text_warn(script_input(checker->script, node->at), node->at, message);
	}
	text_free(&key);
}
