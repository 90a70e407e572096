// SPDX-License-Identifier: GPL-2.0
#include "lang/parser.h"

struct node *new_node(struct parser *parser, enum node_kind kind, const char *at)
{
	struct node *node = xzalloc(sizeof(*node));

	node->kind = kind;
	node->at = at;
	*vec_add(&parser->script->nodes) = node;
	return node;
}

static void grow(struct parser *parser, struct node *node, const struct node *operand)
{
	if (node->height <= operand->height)
		node->height = operand->height + 1;
	if (node->height > MAX_HEIGHT)
		syntax_error(&parser->lexer, node->at, "an expression chains at most %d operators",
			     MAX_HEIGHT);
}

void attach(struct parser *parser, struct node *node, int index, struct node *operand)
{
	node->operands[index] = operand;
	grow(parser, node, operand);
}

void append(struct parser *parser, struct node *node, struct node *item)
{
	*vec_add(&node->list) = item;
	grow(parser, node, item);
}

struct node *take_operator(struct parser *parser, enum node_kind kind, struct node *first)
{
	struct node *node = new_node(parser, kind, parser->lexer.token.start);

	node->op = parser->lexer.token.kind;
	if (first)
		attach(parser, node, 0, first);
	lexer_next(&parser->lexer);
	return node;
}

void take_name(struct parser *parser, struct node *node)
{
	const struct token *token = &parser->lexer.token;

	node->at = token->start;
	node->text = xstrndup(token->text, token->length);
	if (!lexer_accept(&parser->lexer, TOKEN_NAME))
		lexer_expected(&parser->lexer, "a name");
}

u64 take_number(struct parser *parser, const char *what, u64 min, u64 max)
{
	struct token token = parser->lexer.token;

	if (token.kind != TOKEN_NUMBER || token.number < min || token.number > max)
		syntax_error(&parser->lexer, token.start, "%s must be a number from %llu to %llu",
			     what, min, max);
	lexer_next(&parser->lexer);
	return token.number;
}

struct node *nest(struct parser *parser, struct node *(*parse)(struct parser *))
{
	struct node *node;

	if (++parser->nesting > MAX_NESTING)
		syntax_error(&parser->lexer, parser->lexer.token.start,
			     "expressions, types and blocks nest at most %d deep", MAX_NESTING);
	node = parse(parser);
	parser->nesting--;
	return node;
}

u32 new_output(struct parser *parser, enum output_kind kind, char *text)
{
	struct script *script = parser->script;

	*vec_add(&script->outputs) = (struct output){ .kind = kind, .text = text };
	script->gives_orders |= kind >= OUTPUT_PRINTA;
	return script->outputs.count - 1;
}

struct action *add_action(struct parser *parser, enum action_kind kind, const char *at)
{
	struct action *action = vec_add(&parser->body->actions);

	*action = (struct action){ kind, at };
	if (++parser->script->nr_actions > MAX_ACTIONS)
		syntax_error(&parser->lexer, at, "a script has at most %d actions", MAX_ACTIONS);
	return action;
}
