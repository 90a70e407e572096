// SPDX-License-Identifier: GPL-2.0
/* The second pass alone: every node gets its C type, and every conversion a node. */
#include "fixture.h"
#include "lang/check.h"
#include "lang/checker.h"

static void add_type(struct text *text, struct ctype type)
{
	if (type.pointers || type.base != CTYPE_INTEGER)
		text_add(text, type.pointers		 ? "ptr" :
			       type.base == CTYPE_STRING ? "string" :
							   "other");
	else
		text_addf(text, "%c%u", type.is_signed ? 's' : 'u', 8 * type.size);
}

static void add_expr(struct text *text, const struct expr *expr)
{
	static const char *const kinds[EXPR_STACK + 1] = {
		[EXPR_VARIABLE] = "variable", [EXPR_MEMORY] = "memory", [EXPR_ARGUMENTS] = "arg",
		[EXPR_RESULT] = "result",     [EXPR_CONVERT] = "to",	[EXPR_BINARY] = "op",
		[EXPR_CHOICE] = "choice",     [EXPR_SAME] = "same",	[EXPR_LITERAL] = "literal",
		[EXPR_NAME] = "name",
	};

	/* A conversion that changes nothing is neither asked for nor forbidden. */
	while (expr->kind == EXPR_CONVERT && ctype_is(expr->operands[0]->type, CTYPE_INTEGER) &&
	       ctype_size(expr->type) == expr->operands[0]->type.size &&
	       ctype_is_signed(expr->type) == expr->operands[0]->type.is_signed)
		expr = expr->operands[0];
	if (expr->kind == EXPR_CONSTANT)
		text_addf(text, "%lld", (s64)expr->number);
	else
		text_add(text, kinds[expr->kind] ?: "?");
	if (expr->bit_offset)
		text_addf(text, "@%llu", expr->bit_offset / 8);
	text_add_char(text, ':');
	add_type(text, expr->type);
	for (size_t i = 0; i < ARRAY_SIZE(expr->operands) && expr->operands[i]; i++) {
		text_add(text, i ? " " : "(");
		add_expr(text, expr->operands[i]);
	}
	text_add(text, expr->operands[0] ? ")" : "");
}

/* With a @wanted of NULL, the clause must parse and then be refused. */
static void becomes(const struct target *target, const char *expression, const char *wanted)
{
	char *clause = xasprintf("f:return { trace(%s); }", expression);
	struct check_memory known = {};
	struct checker checker = { &known, target, FBTRACE_RETURN };
	struct script script = {};
	struct typed_body typed;
	struct text tree = {};

	check(!script_parse(&script, clause));
	if (check_body(&checker, script.clauses.items[0]->body, &typed))
		add_expr(&tree, typed.actions.items[0].fields.items[0]);
	if (strcmp(text_string(&tree), wanted ?: "") != 0)
		die("%s is [%s], not [%s]", expression, text_string(&tree), wanted ?: "");
	text_free(&tree);
	typed_body_free(&typed);
	check_memory_free(&known);
	script_free(&script);
	free(clause);
}

int main(void)
{
	becomes(&integers, "1 + 2 * 3", "7:s32");
	becomes(&integers, "-1 < 1u", "0:s32");
	becomes(&integers, "a + b", "op:s32(to:s32(arg:s8) to:s32(arg@8:u8))");
	becomes(&integers, "e + f", "op:u32(to:u32(arg@32:s32) arg@40:u32)");
	becomes(&integers, "f + g", "op:s64(to:s64(arg@40:u32) arg@48:s64)");
	becomes(&integers, "retval + 1", "op:s64(result:s64 1:s64)");
	becomes(&structs, "item->pair.high", "memory@40:s64(arg:ptr)");
	becomes(&structs, "execname == \"cat\"", "same:s32(name:string literal:string)");

	becomes(&structs, "item->nothing", NULL);
	becomes(&structs, "pair + 1", NULL);
	becomes(&returns_nothing, "retval", NULL);
	return 0;
}
