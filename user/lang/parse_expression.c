// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdint.h>

#include "lang/syntax.h"
#include "lang/words.h"

#define QUALIFIERS "const volatile"
#define INTEGER_WORDS "signed unsigned char short int long"
#define TYPE_WORDS QUALIFIERS " " INTEGER_WORDS " void struct union enum float double string"

static struct node *parse_unary(struct parser *parser);

static struct node *new_node(struct parser *parser, enum node_kind kind, const char *at)
{
	struct node *node = xzalloc(sizeof(*node));

	node->kind = kind;
	node->at = at;
	*vec_add(&parser->body->nodes) = node;
	return node;
}

static void attach(struct parser *parser, struct node *node, int index, struct node *operand)
{
	node->operands[index] = operand;
	if (node->height <= operand->height)
		node->height = operand->height + 1;
	if (node->height > MAX_HEIGHT)
		syntax_error(&parser->lexer, node->at, "an expression chains at most %d operators",
			     MAX_HEIGHT);
}

/* Makes a node of the current token, and moves past it. */
static struct node *take_operator(struct parser *parser, enum node_kind kind, struct node *first)
{
	struct node *node = new_node(parser, kind, parser->lexer.token.start);

	node->op = parser->lexer.token.kind;
	if (first)
		attach(parser, node, 0, first);
	lexer_next(&parser->lexer);
	return node;
}

static void take_name(struct parser *parser, struct node *node)
{
	const struct token *token = &parser->lexer.token;

	node->at = token->start;
	node->text = xstrndup(token->start, token->length);
	if (!lexer_accept(&parser->lexer, TOKEN_NAME))
		lexer_expected(&parser->lexer, "a name");
}

static u64 take_number(struct parser *parser, const char *what, u64 min, u64 max)
{
	struct token token = parser->lexer.token;

	if (token.kind != TOKEN_NUMBER || token.number < min || token.number > max)
		syntax_error(&parser->lexer, token.start, "%s must be a number from %llu to %llu",
			     what, min, max);
	lexer_next(&parser->lexer);
	return token.number;
}

/* Every recursion of the parser goes through here. */
static struct node *nest(struct parser *parser, struct node *(*parse)(struct parser *))
{
	struct node *node;

	if (++parser->nesting > MAX_NESTING)
		syntax_error(&parser->lexer, parser->lexer.token.start,
			     "expressions nest at most %d deep", MAX_NESTING);
	node = parse(parser);
	parser->nesting--;
	return node;
}

static struct node *parse_bracketed(struct parser *parser)
{
	struct node *node;

	parser->brackets++;
	node = nest(parser, parse_expression);
	parser->brackets--;
	return node;
}

static struct node *parse_call(struct parser *parser, const struct token *name)
{
	static const char *const known[] = {
		"str", "stringof", "copyinstr", "stack", "ustack", NULL
	};
	struct node *node = new_node(parser, NODE_STR, name->start);
	struct lexer *lexer = &parser->lexer;

	if (token_is(name, "stack ustack")) {
		node->kind = NODE_STACK;
		node->op = token_is(name, "stack") ? FBTRACE_OP_PUT_STACK :
						     FBTRACE_OP_PUT_USER_STACK;
		if (node->op == FBTRACE_OP_PUT_USER_STACK)
			parser->script->flags |=
				FBTRACE_SCRIPT_USER_STACKS |
				(parser->in_aggregation ? FBTRACE_SCRIPT_USER_KEYS : 0);
		lexer_next(lexer);
		if (lexer->token.kind != ')')
			node->number = take_number(parser, "the depth", 1, FBTRACE_MAX_FRAMES);
	} else if (token_is(name, "str stringof copyinstr")) {
		lexer_next(lexer);
		attach(parser, node, 0, parse_bracketed(parser));
		if (lexer_accept(lexer, ','))
			node->number = take_number(parser, "the length", 1, FBTRACE_MAX_STRING);
	} else {
		unknown_function(parser, name, known);
	}
	lexer_expect(lexer, ')');
	return node;
}

static struct node *parse_name(struct parser *parser)
{
	struct lexer *lexer = &parser->lexer;
	struct token name = lexer->token;
	struct node *node;

	if (token_is(&name, "sizeof offsetof xlate"))
		syntax_error(lexer, name.start, "%.*s is not supported", (int)name.length,
			     name.start);
	if (token_is(&name, "self this"))
		syntax_error(
			lexer, name.start,
			"%.4s-> variables are not supported; a return has duration and the entry's arguments",
			name.start);
	lexer_next(lexer);
	if (lexer->token.kind == '(')
		return parse_call(parser, &name);

	node = new_node(parser, NODE_NAME, name.start);
	if (token_is(&name, "args") && lexer_accept(lexer, '.')) {
		node->kind = NODE_NAMED_ARGUMENT;
		take_name(parser, node);
	} else if (token_is(&name, "args") && lexer_accept(lexer, '[')) {
		node->kind = NODE_NUMBERED_ARGUMENT;
		node->number = take_number(parser, "the index of args", 0, 255);
		lexer_expect(lexer, ']');
	} else {
		node->text = xstrndup(name.start, name.length);
		if (token_is(&name, "retval duration") && !parser->body->needs_return)
			parser->body->needs_return = node;
		if (token_is(&name, "timestamp") ||
		    (token_is(&name, "duration") && !parser->in_predicate &&
		     !parser->in_aggregation))
			parser->script->flags |= FBTRACE_SCRIPT_EXACT_TIME;
	}
	return node;
}

static struct node *parse_primary(struct parser *parser)
{
	struct lexer *lexer = &parser->lexer;
	struct node *node;

	if (lexer->token.kind == TOKEN_NAME)
		return parse_name(parser);
	if (lexer_accept(lexer, '(')) {
		node = parse_bracketed(parser);
		lexer_expect(lexer, ')');
		return node;
	}

	node = new_node(parser, NODE_NUMBER, lexer->token.start);
	if (lexer->token.kind == TOKEN_NUMBER) {
		node->number = lexer->token.number;
		node->type = lexer->token.type;
	} else if (lexer->token.kind == TOKEN_STRING) {
		node->kind = NODE_STRING;
		node->text = xstrdup(text_string(&lexer->string));
	} else if (lexer->token.kind == TOKEN_AGGREGATION) {
		syntax_error(lexer, node->at, "an aggregation cannot be read in a clause");
	} else {
		lexer_expected(lexer, "a value");
	}
	lexer_next(lexer);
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
			attach(parser, node, 1, parse_bracketed(parser));
			lexer_expect(&parser->lexer, ']');
		} else {
			return node;
		}
	}
}

/* There is no BTF yet to say which names are types, so go by what follows the '('. */
static bool starts_cast(const char *at)
{
	const char *name = skip_blanks(at);
	size_t length = name_length(name);
	bool has_star = false;
	struct ctype type;

	if (!length || isdigit((u8)*name))
		return false;
	if (is_among(name, length, TYPE_WORDS) || name[length] == '#')
		return true;
	for (at = skip_blanks(name + length); *at == '*'; at = skip_blanks(at + 1))
		has_star = true;
	if (*at != ')')
		return false;
	if (has_star || ctype_from_name(name, length, &type) ||
	    (length > 2 && !memcmp(name + length - 2, "_t", 2)))
		return true;
	at = skip_blanks(at + 1);
	return name_length(at) || (*at && strchr("(~'", *at)) || (*at == '!' && at[1] != '=');
}

static struct ctype parse_integer_type(struct lexer *lexer)
{
	struct ctype type = INT_TYPE;

	for (; token_is(&lexer->token, INTEGER_WORDS " " QUALIFIERS); lexer_next(lexer)) {
		if (token_is(&lexer->token, "unsigned"))
			type.is_signed = false;
		else if (token_is(&lexer->token, "char"))
			type.size = 1;
		else if (token_is(&lexer->token, "short"))
			type.size = 2;
		else if (token_is(&lexer->token, "long"))
			type.size = 8;
	}
	return type;
}

static void parse_type(struct parser *parser, struct node *cast)
{
	struct lexer *lexer = &parser->lexer;
	const struct token *token = &lexer->token;

	while (token_is(token, QUALIFIERS))
		lexer_next(lexer);
	if (token_is(token, "float double")) {
		syntax_error(lexer, token->start, "floating point is not supported");
	} else if (token_is(token, "string")) {
		cast->kind = NODE_STR;
		lexer_next(lexer);
		return;
	} else if (token_is(token, INTEGER_WORDS)) {
		cast->type = parse_integer_type(lexer);
	} else if (token_is(token, "void") ||
		   ctype_from_name(token->start, token->length, &cast->type)) {
		lexer_next(lexer);
	} else {
		cast->op = token_is(token, "struct") ? BTF_KIND_STRUCT :
			   token_is(token, "union")  ? BTF_KIND_UNION :
			   token_is(token, "enum")   ? BTF_KIND_ENUM :
						       BTF_KIND_TYPEDEF;
		if (cast->op != BTF_KIND_TYPEDEF)
			lexer_next(lexer);
		take_name(parser, cast);
		if (lexer_accept(lexer, '#'))
			cast->number = take_number(parser, "a type's number", 1, UINT16_MAX);
	}
	for (; token->kind == '*' || token_is(token, QUALIFIERS); lexer_next(lexer))
		cast->type.pointers += token->kind == '*';
}

static struct node *parse_unary(struct parser *parser)
{
	struct lexer *lexer = &parser->lexer;
	int kind = lexer->token.kind;
	struct node *node;

	if (kind == '(' && starts_cast(lexer->cursor)) {
		node = take_operator(parser, NODE_CAST, NULL);
		parse_type(parser, node);
		lexer_expect(lexer, ')');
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

struct node *parse_expression(struct parser *parser)
{
	struct node *node = parse_binary(parser, 1);

	if (parser->lexer.token.kind != '?')
		return node;
	node = take_operator(parser, NODE_CHOICE, node);
	attach(parser, node, 1, parse_bracketed(parser));
	lexer_expect(&parser->lexer, ':');
	attach(parser, node, 2, nest(parser, parse_expression));
	return node;
}
