// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include "lang/syntax.h"
#include "lang/words.h"

/* The rest of D, so that a message can tell it from a typing error. */
#define OTHER_FUNCTIONS                                                                          \
	"printa lquantize llquantize stddev trunc clear normalize denormalize tracemem "         \
	"print jstack func sym mod ufunc usym umod uaddr system raise stop panic chill "         \
	"breakpoint speculate speculation commit discard setopt freopen ftruncate copyin "       \
	"copyinto copyout copyoutstr alloca bcopy strlen strjoin strstr strchr strrchr strtok "  \
	"substr index rindex basename dirname cleanpath lltostr toupper tolower rand progenyof " \
	"htons htonl htonll ntohs ntohl ntohll inet_ntoa inet_ntop d_path"

static const char *const aggregations[] = {
	[FBTRACE_AGGREGATE_COUNT] = "count", [FBTRACE_AGGREGATE_SUM] = "sum",
	[FBTRACE_AGGREGATE_MIN] = "min",     [FBTRACE_AGGREGATE_MAX] = "max",
	[FBTRACE_AGGREGATE_AVG] = "avg",     [FBTRACE_AGGREGATE_QUANTIZE] = "quantize",
	[FBTRACE_AGGREGATIONS] = NULL,
};

static enum fbtrace_aggregation find_aggregation(const struct token *name)
{
	enum fbtrace_aggregation function = 0;

	while (function < FBTRACE_AGGREGATIONS && !token_is(name, aggregations[function]))
		function++;
	return function;
}

void unknown_function(struct parser *parser, const struct token *name, const char *const *known)
{
	char *typed = xstrndup(name->start, name->length);
	struct suggestions near = { .typed = typed };
	struct lexer *lexer = &parser->lexer;
	struct text hint = {};

	while (*known)
		suggest_consider(&near, *known++);
	if (token_is(name, OTHER_FUNCTIONS))
		syntax_error(lexer, name->start, "%s() is not supported%s", typed,
			     token_is(name, "printa") ? "; aggregations print at the end" :
			     token_is(name, "lquantize llquantize") ? "; use quantize()" :
								      "");
	else if (token_is(name, "hist lhist"))
		syntax_error(lexer, name->start, "%s() is bpftrace's; use quantize()", typed);
	else if (find_aggregation(name) < FBTRACE_AGGREGATIONS)
		syntax_error(lexer, name->start,
			     "%s() belongs to an aggregation, as in @ = %s(...)", typed, typed);
	else if (token_is(name, "trace printf exit stack ustack str stringof copyinstr"))
		syntax_error(lexer, name->start, "%s() cannot be used here", typed);
	else
		syntax_error(lexer, name->start, "there is no function '%.60s'%s", typed,
			     did_you_mean(&hint, &near));
	text_free(&hint);
	free(typed);
}

static u32 add_output(struct parser *parser, struct output output)
{
	struct script *script = parser->script;

	*vec_add(&script->outputs) = output;
	return script->outputs.count - 1;
}

static void add_field(struct parser *parser, struct action *action, char conversion)
{
	struct node *node = parse_expression(parser);

	*vec_add(&action->fields) = (struct operand){ node, conversion };
}

static void parse_traced(struct parser *parser, struct action *action)
{
	const char *start = parser->lexer.token.start, *end;

	action->kind = ACTION_TRACE;
	add_field(parser, action, 0);
	end = parser->lexer.failed ? start : parser->lexer.previous_end;
	action->output =
		add_output(parser, (struct output){ .kind = OUTPUT_TRACE,
						    .text = xstrndup(start, end - start) });
}

static const char *skip_width(struct parser *parser, const char *format, const char *at)
{
	char *end;

	if (*format == '*')
		syntax_error(&parser->lexer, at, "a width of * is not supported; write the number");
	if (!isdigit((u8)*format))
		return format;
	if (strtoul(format, &end, 10) > OUTPUT_MAX_WIDTH)
		syntax_error(&parser->lexer, at, "a width or precision is at most %d",
			     OUTPUT_MAX_WIDTH);
	return end;
}

/* Moves *@format past its next conversion and returns the letter, or 0 if there is none. */
static char next_conversion(struct parser *parser, const char **format, const char *at)
{
	const char *start = strchr(*format, '%'), *c;

	while (start && start[1] == '%')
		start = strchr(start + 2, '%');
	if (!start)
		return 0;
	c = skip_width(parser, start + 1 + strspn(start + 1, "-+ #0"), at);
	if (*c == '.')
		c = skip_width(parser, c + 1, at);
	c += starts_with(c, "hh") || starts_with(c, "ll") ? 2 : *c && strchr("hlLjzt", *c);
	if (!*c || !strchr("diuxXocspa", *c)) {
		syntax_error(
			&parser->lexer, at,
			"the conversion '%.*s' is not supported; use one of d i u x X o c s p a %%",
			(int)(c + 1 - start), start);
		return 0;
	}
	*format = c + 1;
	return *c;
}

static void parse_printf(struct parser *parser, struct action *action)
{
	struct lexer *lexer = &parser->lexer;
	const char *at = lexer->token.start, *rest;
	struct output output = { .kind = OUTPUT_PRINTF };

	if (lexer->token.kind != TOKEN_STRING) {
		lexer_expected(lexer, "a format in double quotes");
		return;
	}
	rest = output.text = xstrdup(text_string(&lexer->string));
	action->kind = ACTION_PRINTF;
	action->output = add_output(parser, output);
	lexer_next(lexer);

	for (char letter; !lexer->failed && (letter = next_conversion(parser, &rest, at));) {
		if (action->fields.count == MAX_OPERANDS)
			syntax_error(lexer, at, "printf() takes at most %d values", MAX_OPERANDS);
		if (lexer->token.kind == ')')
			syntax_error(lexer, lexer->token.start, "the format's %%%c has no value",
				     letter);
		lexer_expect(lexer, ',');
		add_field(parser, action, letter);
	}
	if (lexer_accept(lexer, ','))
		syntax_error(lexer, lexer->token.start,
			     "the format has no conversion for this value");
}

/* An earlier action that feeds the aggregation, or NULL. The current clause is in the script. */
static const struct action *first_use(const struct script *script, const struct token *name,
				      const struct action *current)
{
	vec_for_each(clause, &script->clauses) {
		if (!(*clause)->body)
			continue;
		vec_for_each(action, &(*clause)->body->actions) {
			if (action != current && action->kind == ACTION_AGGREGATE) {
				const char *text = script->outputs.items[action->output].text;

				if (!strncmp(text, name->start + 1, name->length - 1) &&
				    !text[name->length - 1])
					return action;
			}
		}
	}
	return NULL;
}

static void name_aggregation(struct parser *parser, struct action *action, const struct token *name,
			     enum fbtrace_aggregation function)
{
	const struct action *first = first_use(parser->script, name, action);
	const struct output *output;

	action->kind = ACTION_AGGREGATE;
	if (!first) {
		action->output = add_output(
			parser, (struct output){ OUTPUT_AGGREGATION, function,
						 xstrndup(name->start + 1, name->length - 1) });
		return;
	}
	action->output = first->output;
	output = &parser->script->outputs.items[first->output];
	if (output->function != function)
		syntax_error(&parser->lexer, name->start,
			     "@%.60s already uses %s(); give this one another name", output->text,
			     aggregations[output->function]);
	else if (first->fields.count != action->fields.count)
		syntax_error(&parser->lexer, name->start,
			     "@%.60s already has %zu key%s; give this one another name",
			     output->text, first->fields.count, plural(first->fields.count));
}

static void parse_aggregation(struct parser *parser, struct action *action)
{
	struct lexer *lexer = &parser->lexer;
	struct token name = lexer->token;
	enum fbtrace_aggregation function;

	lexer_next(lexer);
	if (lexer_accept(lexer, '[')) {
		do {
			if (action->fields.count == MAX_KEYS)
				syntax_error(lexer, lexer->token.start,
					     "an aggregation has at most %d keys", MAX_KEYS);
			add_field(parser, action, 0);
		} while (lexer_accept(lexer, ','));
		lexer_expect(lexer, ']');
	}
	lexer_expect(lexer, '=');

	function = find_aggregation(&lexer->token);
	if (lexer->token.kind != TOKEN_NAME || *skip_blanks(lexer->cursor) != '(')
		lexer_expected(lexer, "count(), sum(), min(), max(), avg() or quantize()");
	else if (function == FBTRACE_AGGREGATIONS)
		unknown_function(parser, &lexer->token, aggregations);
	lexer_next(lexer);
	lexer_expect(lexer, '(');
	if (function != FBTRACE_AGGREGATE_COUNT)
		action->value = parse_expression(parser);
	lexer_expect(lexer, ')');
	if (!lexer->failed)
		name_aggregation(parser, action, &name, function);
}

static void refuse_statement(struct parser *parser)
{
	static const char *const known[] = { "trace", "printf",	  "stack", "ustack",
					     "exit",  "snapshot", NULL };
	struct lexer *lexer = &parser->lexer;
	struct token first = lexer->token;

	if (token_is(&first, "if else while for do return")) {
		syntax_error(lexer, first.start,
			     "'%.*s' is not supported; use a predicate or ?:", (int)first.length,
			     first.start);
	} else if (first.kind == TOKEN_NAME && *skip_blanks(lexer->cursor) == '(') {
		unknown_function(parser, &first, known);
	} else {
		parse_expression(parser);
		if (lexer->token.kind == '=' || lexer->token.kind == TOKEN_NAME)
			syntax_error(
				lexer, first.start,
				"variables are not supported; use an aggregation, as in @total = sum(x)");
		syntax_error(lexer, first.start,
			     "this is not an action; to record it, use trace()");
	}
}

void parse_action(struct parser *parser)
{
	struct action *action = vec_add(&parser->body->actions);
	struct lexer *lexer = &parser->lexer;
	struct token name = lexer->token;

	*action = (struct action){};
	if (++parser->script->nr_actions > MAX_ACTIONS) {
		syntax_error(lexer, name.start, "a script has at most %d actions", MAX_ACTIONS);
	} else if (name.kind == TOKEN_AGGREGATION) {
		parser->script->flags |= FBTRACE_SCRIPT_AGGREGATES;
		parser->in_aggregation = true;
		parse_aggregation(parser, action);
		parser->in_aggregation = false;
	} else if (token_is(&name, "stack ustack") && *skip_blanks(lexer->cursor) == '(') {
		parse_traced(parser, action);
	} else if (token_is(&name, "trace printf exit snapshot")) {
		lexer_next(lexer);
		lexer_expect(lexer, '(');
		if (token_is(&name, "trace")) {
			parse_traced(parser, action);
		} else if (token_is(&name, "printf")) {
			parse_printf(parser, action);
		} else if (token_is(&name, "snapshot")) {
			action->kind = ACTION_SNAPSHOT;
			parser->script->takes_snapshots = true;
		} else {
			action->kind = ACTION_EXIT;
			action->value = parse_expression(parser);
		}
		lexer_expect(lexer, ')');
	} else {
		refuse_statement(parser);
	}
}
