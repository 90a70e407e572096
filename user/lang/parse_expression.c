// SPDX-License-Identifier: GPL-2.0
#include "lang/parser.h"
#include "lang/words.h"

static struct node *parse_unary(struct parser *parser);

static struct node *bracketed(struct parser *parser, struct node *(*parse)(struct parser *))
{
	struct node *node;

	parser->brackets++;
	node = nest(parser, parse);
	parser->brackets--;
	return node;
}

static void parse_list(struct parser *parser, struct node *node, char closer)
{
	do
		append(parser, node, bracketed(parser, parse_operand));
	while (lexer_accept(&parser->lexer, ','));
	lexer_expect(&parser->lexer, closer);
}

static void note_kernel_use(struct parser *parser, const struct node *node)
{
	parser->script->uses_kernel = parser->script->uses_kernel ?: node->at;
}

struct node *parse_call(struct parser *parser)
{
	struct node *node = new_node(parser, NODE_CALL, NULL);

	take_name(parser, node);
	if (is_one_of(node->text, "stack ustack"))
		note_kernel_use(parser, node);
	if (!strcmp(node->text, "ustack"))
		parser->script->flags |= FBTRACE_SCRIPT_USER_STACKS |
					 (parser->in_aggregation ? FBTRACE_SCRIPT_USER_KEYS : 0);
	lexer_expect(&parser->lexer, '(');
	if (!lexer_accept(&parser->lexer, ')'))
		parse_list(parser, node, ')');
	return node;
}

static bool is_assignment(int kind)
{
	return kind == '=' || kind == TOKEN_UPDATE || kind == TOKEN_INCREMENT ||
	       kind == TOKEN_DECREMENT;
}

/* Some built-in values decide where the clause runs, and what the recording needs. */
static void note_name(struct parser *parser, struct node *node)
{
	struct script *script = parser->script;
	const char *name = node->text;

	if (is_assignment(parser->lexer.token.kind))
		map_add_name(&script->own_names, name, strlen(name), node);
	if (map_get_name(&script->own_names, name, strlen(name)))
		return;
	if (is_one_of(name, "retval duration") && !parser->body->needs_return)
		parser->body->needs_return = node;
	parser->body->uses_errno |= !strcmp(name, "errno");
	if (is_one_of(name, "curthread curtask"))
		note_kernel_use(parser, node);
	if (!strcmp(name, "timestamp") ||
	    (!strcmp(name, "duration") && !parser->in_predicate && !parser->in_aggregation))
		script->flags |= FBTRACE_SCRIPT_EXACT_TIME;
}

static void parse_offsetof(struct parser *parser, struct node *node)
{
	node->kind = NODE_OFFSETOF;
	lexer_expect(&parser->lexer, '(');
	attach(parser, node, 0, parse_type(parser));
	lexer_expect(&parser->lexer, ',');
	take_name(parser, node);
	lexer_expect(&parser->lexer, ')');
}

static void parse_argument(struct parser *parser, struct node *node)
{
	struct lexer *lexer = &parser->lexer;

	if (lexer_accept(lexer, '[')) {
		node->kind = NODE_NUMBERED_ARGUMENT;
		node->number = take_number(parser, "the index of args", 0, 255);
		lexer_expect(lexer, ']');
	} else if (lexer_accept(lexer, '.') || lexer_accept(lexer, TOKEN_ARROW)) {
		node->kind = NODE_NAMED_ARGUMENT;
		take_name(parser, node);
	} else {
		syntax_error(lexer, node->at, "write args.NAME or args[N], or the name alone");
	}
}

static struct node *parse_name(struct parser *parser)
{
	struct lexer *lexer = &parser->lexer;
	struct token name = lexer->token;
	struct node *node;

	if (token_is(&name, "xlate"))
		syntax_error(lexer, name.start,
			     "translators (xlate) are not supported; use the kernel's own types");
	if (*skip_blanks(lexer->cursor) == '(' && !token_is(&name, "offsetof"))
		return parse_call(parser);
	node = new_node(parser, NODE_NAME, name.start);
	if (!token_is(&name, "self this offsetof args")) {
		take_name(parser, node);
		note_name(parser, node);
		return node;
	}

	node->op = token_is(&name, "self") ? STORAGE_TASK :
		   token_is(&name, "this") ? STORAGE_LOCAL :
					     STORAGE_GLOBAL;
	name.kind = token_is(&name, "args") ? '[' : '(';
	lexer_next(lexer);
	if (node->op) {
		if (!lexer_accept(lexer, TOKEN_ARROW))
			lexer_expected(lexer, "'->'");
		take_name(parser, node);
		node->at = name.start;
	} else {
		(name.kind == '[' ? parse_argument : parse_offsetof)(parser, node);
	}
	return node;
}

static struct node *parse_primary(struct parser *parser)
{
	struct lexer *lexer = &parser->lexer;
	const struct token *token = &lexer->token;
	struct node *node;

	if (token->kind == TOKEN_NAME)
		return parse_name(parser);
	if (lexer_accept(lexer, '(')) {
		node = bracketed(parser, parse_expression);
		lexer_expect(lexer, ')');
		return node;
	}

	node = new_node(parser, NODE_NUMBER, token->start);
	if (token->kind == TOKEN_NUMBER) {
		node->number = token->number;
		node->type = token->type;
	} else if (token->kind == TOKEN_STRING) {
		node->kind = NODE_STRING;
		node->text = xstrdup(text_string(&lexer->string));
	} else if (token->kind == TOKEN_KERNEL_NAME) {
		node->kind = NODE_KERNEL_NAME;
		node->text = xstrndup(token->text, token->length);
		note_kernel_use(parser, node);
	} else if (token->kind == TOKEN_TARGET) {
		node->kind = NODE_TARGET;
		parser->script->uses_target = parser->script->uses_target ?: node->at;
	} else if (token->kind == TOKEN_AGGREGATION) {
		syntax_error(lexer, node->at, "an aggregation is no value; printa() shows it");
	} else {
		lexer_expected(lexer, "a value");
	}
	lexer_next(lexer);
	return node;
}

static struct node *take_assignment(struct parser *parser, struct node *place)
{
	struct token token = parser->lexer.token;
	struct node *node = take_operator(parser, NODE_ASSIGN, place), *one;

	parser->body->is_whole = true;
	if (token.kind == TOKEN_UPDATE)
		node->op = (int)token.number;
	if (token.kind != TOKEN_INCREMENT && token.kind != TOKEN_DECREMENT)
		return node;
	node->op = token.kind == TOKEN_INCREMENT ? '+' : '-';
	node->number = place != NULL;
	/* Its type is the one that D gives a variable that starts this way. */
	one = new_node(parser, NODE_NUMBER, node->at);
	one->number = 1;
	one->type = LONG_TYPE;
	attach(parser, node, 1, one);
	return node;
}

static struct node *parse_postfix(struct parser *parser)
{
	struct node *node = parse_primary(parser);

	for (;;) {
		int kind = parser->lexer.token.kind;

		if (kind == '.' || kind == TOKEN_ARROW) {
			node = take_operator(parser, NODE_MEMBER, node);
			take_name(parser, node);
		} else if (kind == '[') {
			node = take_operator(parser, NODE_INDEX, node);
			parse_list(parser, node, ']');
		} else if (kind == TOKEN_INCREMENT || kind == TOKEN_DECREMENT) {
			node = take_assignment(parser, node);
		} else {
			return node;
		}
	}
}

static struct node *parse_sizeof(struct parser *parser)
{
	struct node *node = take_operator(parser, NODE_SIZEOF, NULL);
	struct lexer *lexer = &parser->lexer;

	if (lexer->token.kind == '(' && starts_cast(parser, lexer->cursor)) {
		lexer_next(lexer);
		attach(parser, node, 0, parse_type(parser));
		lexer_expect(lexer, ')');
	} else {
		attach(parser, node, 0, nest(parser, parse_unary));
	}
	return node;
}

static struct node *parse_unary(struct parser *parser)
{
	struct lexer *lexer = &parser->lexer;
	int kind = lexer->token.kind;
	struct node *node;

	if (token_is(&lexer->token, "sizeof"))
		return parse_sizeof(parser);
	if (token_is(&lexer->token, "stringof") && *skip_blanks(lexer->cursor) != '(') {
		node = new_node(parser, NODE_CALL, NULL);
		take_name(parser, node);
		append(parser, node, nest(parser, parse_unary));
		return node;
	}
	if (kind == '(' && starts_cast(parser, lexer->cursor)) {
		node = take_operator(parser, NODE_CAST, NULL);
		attach(parser, node, 1, parse_type(parser));
		lexer_expect(lexer, ')');
	} else if (kind == TOKEN_INCREMENT || kind == TOKEN_DECREMENT) {
		node = take_assignment(parser, NULL);
	} else if (kind && kind < TOKEN_NAME && strchr("+-~!*&", kind)) {
		node = take_operator(parser, NODE_UNARY, NULL);
	} else {
		return parse_postfix(parser);
	}
	attach(parser, node, 0, nest(parser, parse_unary));
	return node;
}

/* Of the current token, or 0 if it is no binary operator. */
static int precedence(const struct parser *parser)
{
	static const int levels[][4] = {
		{ TOKEN_OR },
		{ TOKEN_XOR },
		{ TOKEN_AND },
		{ '|' },
		{ '^' },
		{ '&' },
		{ TOKEN_EQUAL, TOKEN_NOT_EQUAL },
		{ '<', '>', TOKEN_LESS_EQUAL, TOKEN_GREATER_EQUAL },
		{ TOKEN_SHIFT_LEFT, TOKEN_SHIFT_RIGHT },
		{ '+', '-' },
		{ '*', '/', '%' },
	};
	const struct token *token = &parser->lexer.token;

	if (token->kind == '/' && parser->in_predicate && !parser->brackets &&
	    ends_predicate(token->start))
		return 0;
	for (size_t level = 0; level < ARRAY_SIZE(levels); level++) {
		for (size_t i = 0; i < ARRAY_SIZE(levels[0]) && levels[level][i]; i++) {
			if (levels[level][i] == token->kind)
				return (int)level + 1;
		}
	}
	return 0;
}

static struct node *parse_binary(struct parser *parser, int lowest)
{
	struct node *node = parse_unary(parser);

	for (int level; (level = precedence(parser)) >= lowest;) {
		node = take_operator(parser, NODE_BINARY, node);
		attach(parser, node, 1, parse_binary(parser, level + 1));
	}
	return node;
}

struct node *parse_choice(struct parser *parser)
{
	struct node *node = parse_binary(parser, 1);

	if (parser->lexer.token.kind != '?')
		return node;
	node = take_operator(parser, NODE_CHOICE, node);
	attach(parser, node, 1, bracketed(parser, parse_expression));
	lexer_expect(&parser->lexer, ':');
	attach(parser, node, 2, nest(parser, parse_choice));
	return node;
}

struct node *parse_operand(struct parser *parser)
{
	struct node *node = parse_choice(parser);
	struct lexer *lexer = &parser->lexer;

	if (!is_assignment(lexer->token.kind))
		return node;
	/* It would make a variable of an argument's name, and hold for every call. */
	if (lexer->token.kind == '=' && parser->in_predicate && !parser->brackets &&
	    node->kind == NODE_NAME && !node->op)
		syntax_error(lexer, lexer->token.start,
			     "to compare, use ==; to assign here, put it in parentheses");
	node = take_assignment(parser, node);
	attach(parser, node, 1, nest(parser, parse_operand));
	return node;
}

struct node *parse_expression(struct parser *parser)
{
	struct node *node = parse_operand(parser);

	while (parser->lexer.token.kind == ',') {
		node = take_operator(parser, NODE_BINARY, node);
		attach(parser, node, 1, parse_operand(parser));
	}
	return node;
}
