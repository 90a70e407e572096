// SPDX-License-Identifier: GPL-2.0
/* The first pass alone: text to a tree, in which no name means anything yet. */
#include "harness.h"

static void add_node(struct text *text, const struct node *node)
{
	static const char *const kinds[] = {
		[NODE_NAMED_ARGUMENT] = "args.",
		[NODE_NUMBERED_ARGUMENT] = "args",
		[NODE_INDEX] = "[]",
		[NODE_CHOICE] = "?:",
		[NODE_CAST] = "cast",
		[NODE_POINTER] = "*",
		[NODE_ARRAY] = "array",
		[NODE_SIZEOF] = "sizeof",
		[NODE_DECLARATION] = "",
	};
	static const char *const tokens[] = {
		[TOKEN_ARROW] = "->", [TOKEN_SHIFT_LEFT] = "<<", [TOKEN_EQUAL] = "==",
		[TOKEN_AND] = "&&",   [TOKEN_OR] = "||",
	};
	bool has_op = node->kind == NODE_MEMBER || node->kind == NODE_UNARY ||
		      node->kind == NODE_BINARY || node->kind == NODE_ASSIGN;
	bool is_leaf = !node->operands[0] && !node->list.count;

	text_add(text, is_leaf ? "" : "(");
	if (!has_op)
		text_add(text, kinds[node->kind] ?: "");
	else if ((size_t)node->op < ARRAY_SIZE(tokens) && tokens[node->op])
		text_add(text, tokens[node->op]);
	else
		text_add_char(text, (char)node->op);
	if (node->text)
		text_addf(text, node->kind == NODE_STRING ? "'%s'" : "%s", node->text);
	if (node->kind == NODE_NUMBER || node->number)
		text_addf(text, "%llu", node->number);
	for (size_t i = 0; i < ARRAY_SIZE(node->operands) && node->operands[i]; i++) {
		text_add_char(text, ' ');
		add_node(text, node->operands[i]);
	}
	vec_for_each(item, &node->list) {
		text_add_char(text, ' ');
		add_node(text, *item);
	}
	text_add(text, is_leaf ? "" : ")");
}

static void parses(const char *expression, const char *wanted)
{
	char *clause = xasprintf("f:entry { trace(%s); }", expression);
	struct script script = {};
	struct text tree = {};

	check(!script_parse(&script, clause));
	add_node(&tree, script.clauses.items[0]->body->actions.items[0].fields.items[0].node);
	if (strcmp(text_string(&tree), wanted) != 0)
		die("%s is %s, not %s", expression, text_string(&tree), wanted);
	text_free(&tree);
	script_free(&script);
	free(clause);
}

static void clauses_keep_their_parts(void)
{
	struct script script = {};
	const struct body *body;

	check(!script_parse(&script, "f, g:entry /a / b/ { @n[a, b] = sum(c); exit(1); } h"));
	check(script.clauses.count == 2 && !script.clauses.items[1]->body);
	check(script.clauses.items[0]->specs.list.count == 2);
	body = script.clauses.items[0]->body;
	check(body->predicate->op == '/' && body->actions.count == 2);
	check(body->actions.items[0].kind == ACTION_AGGREGATE);
	check(body->actions.items[0].fields.count == 2 && body->actions.items[0].value);
	check(body->actions.items[1].kind == ACTION_EXIT);
	script_free(&script);
}

int main(void)
{
	parses("a + b * c", "(+ a (* b c))");
	parses("a - b - c", "(- (- a b) c)");
	parses("a << 1 + 2 == 3 & 4", "(& (== (<< a (+ 1 2)) 3) 4)");
	parses("a || b && !c", "(|| a (&& b (! c)))");
	parses("a ? b : c ? d : e", "(?: a b (?: c d e))");
	parses("-*p->next[2].x", "(- (* (.x ([] (->next p) 2))))");
	parses("(struct nowhere *)a->b", "(cast (->b a) (* nowhere))");
	parses("args.pid + args[3]", "(+ args.pid args3)");
	parses("str(p, 4) == \"a\\x62\"", "(== (str p 4) 'ab')");
	parses("0x10 + 010 + 'a'", "(+ (+ 16 8) 97)");
	parses("a = b -= c[1, 2]++", "(= a (- b (+1 ([] c 1 2) 1)))");
	parses("sizeof(struct s *[2]) * sizeof a", "(* (sizeof (array (* s) 2)) (sizeof a))");
	clauses_keep_their_parts();
	return 0;
}
