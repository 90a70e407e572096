// SPDX-License-Identifier: GPL-2.0
#include "lang/parser.h"
#include "lang/words.h"

static void add_field(struct action *action, struct node *node)
{
	*vec_add(&action->fields) = (struct operand){ node };
}

static void parse_traced(struct parser *parser, struct action *action)
{
	const char *start = parser->lexer.token.start, *end;

	add_field(action, parse_operand(parser));
	end = parser->lexer.failed ? start : parser->lexer.previous_end;
	action->output = new_output(parser, OUTPUT_TRACE, xstrndup(start, end - start));
}

static void parse_tracemem(struct parser *parser, struct action *action)
{
	action->kind = ACTION_TRACEMEM;
	parse_traced(parser, action);
	lexer_expect(&parser->lexer, ',');
	add_field(action, parse_operand(parser));
	if (lexer_accept(&parser->lexer, ','))
		add_field(action, parse_operand(parser));
}

static void parse_named_action(struct parser *parser)
{
	struct lexer *lexer = &parser->lexer;
	struct action *action = add_action(parser, ACTION_OUTPUT, lexer->token.start);
	char *word = xstrndup(lexer->token.text, lexer->token.length);
	const struct token name = { TOKEN_NAME, .text = word, .length = strlen(word) };

	lexer_next(lexer);
	lexer_expect(lexer, '(');
	if (token_is(&name, "trace")) {
		parse_traced(parser, action);
	} else if (token_is(&name, "print")) {
		action->kind = ACTION_PRINT;
		parse_traced(parser, action);
	} else if (token_is(&name, "tracemem")) {
		parse_tracemem(parser, action);
	} else if (token_is(&name, "printf")) {
		parse_printf(parser, action);
	} else if (token_is(&name, "printa")) {
		parse_printa(parser, action);
	} else if (token_is(&name, "setopt")) {
		parse_setopt(parser, action);
	} else if (token_is(&name, "snapshot")) {
		action->kind = ACTION_SNAPSHOT;
		parser->script->takes_snapshots = true;
	} else if (token_is(&name, "exit")) {
		action->kind = ACTION_EXIT;
		action->value = parse_operand(parser);
		parser->body->exits = true;
	} else {
		parse_order(parser, action, &name);
	}
	lexer_expect(lexer, ')');
	free(word);
}

static void parse_evaluated(struct parser *parser)
{
	const char *at = parser->lexer.token.start;
	struct node *node = parse_expression(parser);

	add_action(parser, ACTION_EVALUATE, at)->value = node;
	if (node->kind <= NODE_MEMBER && !parser->lexer.failed &&
	    parser->lexer.token.kind != TOKEN_NAME)
		script_text_warn(parser->lexer.input, at,
				 "this does nothing; to record it, use trace()");
}

static struct node *parse_block(struct parser *parser);

static void parse_if(struct parser *parser)
{
	struct lexer *lexer = &parser->lexer;
	const char *at = lexer->token.start;
	struct node *test;

	parser->body->branches = parser->body->is_whole = true;
	lexer_next(lexer);
	lexer_expect(lexer, '(');
	test = parse_expression(parser);
	lexer_expect(lexer, ')');
	add_action(parser, ACTION_IF, at)->value = test;
	nest(parser, parse_block);
	if (token_is(&lexer->token, "else")) {
		add_action(parser, ACTION_ELSE, lexer->token.start);
		lexer_next(lexer);
		nest(parser, parse_block);
	}
	add_action(parser, ACTION_END_IF, at);
}

/* Takes its semicolon too, which the last in a block can do without. */
static void parse_statement(struct parser *parser)
{
	struct lexer *lexer = &parser->lexer;
	const struct token *token = &lexer->token;
	bool is_call = *skip_blanks(lexer->cursor) == '(';

	if (token->kind == '#') {
		lexer->cursor = token->start;
		parse_directive(parser);
		lexer_next(lexer);
		return;
	}
	if (token_is(token, "if")) {
		parse_if(parser);
		return;
	}
	if (token_is(token, "while for do goto switch break continue return"))
		syntax_error(lexer, token->start, "D has no '%.*s', so that every clause ends",
			     (int)token->length, token->text);
	else if (token_is(token, "else"))
		syntax_error(lexer, token->start, "this else has no if");
	else if (token->kind == TOKEN_AGGREGATION)
		parse_aggregation(parser);
	else if (is_call && token_is(token, "stack ustack func sym mod join"))
		parse_traced(parser, add_action(parser, ACTION_OUTPUT, token->start));
	else if (is_call && token_is(token, ACTION_NAMES))
		parse_named_action(parser);
	else if (token->kind == TOKEN_NAME && name_length(skip_blanks(lexer->cursor)) &&
		 (token_is(token, "self this") || starts_type(parser, token->text)))
		syntax_error(lexer, token->start, "declare variables outside the clause");
	else if (token->kind != ';')
		parse_evaluated(parser);
	if (token->kind != '}' && !lexer_accept(lexer, ';'))
		lexer_expected(lexer, "';' or '}'");
}

void parse_actions(struct parser *parser)
{
	struct lexer *lexer = &parser->lexer;

	while (lexer->token.kind != '}' && lexer->token.kind != TOKEN_END)
		parse_statement(parser);
	if (lexer->token.kind != '}')
		lexer_expected(lexer, "'}'");
}

/* What an if or an else applies to. */
static struct node *parse_block(struct parser *parser)
{
	if (lexer_accept(&parser->lexer, '{')) {
		parse_actions(parser);
		lexer_next(&parser->lexer);
	} else if (parser->lexer.token.kind == '}') {
		lexer_expected(&parser->lexer, "an action");
	} else {
		parse_statement(parser);
	}
	return NULL;
}
