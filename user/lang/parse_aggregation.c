// SPDX-License-Identifier: GPL-2.0
/* Actions that feed aggregations, and those that give the recorder orders about them. */
#include "lang/parser.h"
#include "lang/words.h"

static const struct {
	u8 least, most;
} operand_counts[FBTRACE_AGGREGATIONS] = {
	[FBTRACE_AGGREGATE_SUM... FBTRACE_AGGREGATE_AVG] = { 1, 1 },
	[FBTRACE_AGGREGATE_QUANTIZE] = { 1, 2 },
	[FBTRACE_AGGREGATE_STDDEV] = { 1, 1 },
	[FBTRACE_AGGREGATE_LQUANTIZE] = { 3, 5 },
	[FBTRACE_AGGREGATE_LLQUANTIZE] = { 5, 6 },
};

static struct aggregation *take_aggregation(struct parser *parser)
{
	const struct token *name = &parser->lexer.token;
	struct map *all = &parser->script->aggregations;
	bool is_one = name->kind == TOKEN_AGGREGATION;
	size_t length = is_one ? name->length - 1 : 0;
	struct aggregation *aggregation = map_get_name(all, name->text + is_one, length);

	if (!aggregation) {
		char *text = xstrndup(name->text + is_one, length);

		aggregation = xzalloc(sizeof(*aggregation));
		aggregation->at = name->start;
		aggregation->output = new_output(parser, OUTPUT_AGGREGATION, text);
		map_set_name(all, text, length, aggregation);
	}
	if (!lexer_accept(&parser->lexer, TOKEN_AGGREGATION))
		lexer_expected(&parser->lexer, "an aggregation");
	return aggregation;
}

static enum fbtrace_aggregation find_function(struct parser *parser, const struct node *call)
{
	struct suggestions near = { .typed = call->text };
	struct text hint = {};

	for (enum fbtrace_aggregation function = 0; aggregation_name(function); function++) {
		if (!strcmp(call->text, aggregation_name(function)))
			return function;
		suggest_consider(&near, aggregation_name(function));
	}
	if (is_one_of(call->text, "hist lhist"))
		syntax_error(&parser->lexer, call->at, "%s() is bpftrace's; use %squantize()",
			     call->text, *call->text == 'l' ? "l" : "");
	syntax_error(&parser->lexer, call->at, "there is no aggregating function '%.60s'%s",
		     call->text, did_you_mean(&hint, &near));
	text_free(&hint);
	return FBTRACE_AGGREGATE_COUNT;
}

static void feed(struct parser *parser, struct action *action, struct aggregation *aggregation)
{
	struct output *output = &parser->script->outputs.items[aggregation->output];
	const struct node *call = action->value;
	enum fbtrace_aggregation function = find_function(parser, call);
	unsigned int least = operand_counts[function].least, most = operand_counts[function].most;

	if (call->list.count < least || call->list.count > most)
		syntax_error(&parser->lexer, call->at, "%s() takes %s%u value%s", call->text,
			     least == most	      ? "" :
			     call->list.count < least ? "at least " :
							"at most ",
			     call->list.count < least ? least : most, plural(most));
	if (aggregation->is_fed && output->function != function)
		syntax_error(&parser->lexer, action->at,
			     "@%.60s already uses %s(); give this one another name", output->text,
			     aggregation_name(output->function));
	if (aggregation->is_fed && aggregation->nr_keys != action->fields.count)
		syntax_error(&parser->lexer, action->at,
			     "@%.60s already has %zu key%s; give this one another name",
			     output->text, aggregation->nr_keys, plural(aggregation->nr_keys));
	aggregation->is_fed = true;
	aggregation->nr_keys = action->fields.count;
	action->output = aggregation->output;
	output->function = function;
	if (function == FBTRACE_AGGREGATE_QUANTIZE && call->list.count == most)
		output->nr_numbers = 1;
}

void parse_aggregation(struct parser *parser)
{
	struct lexer *lexer = &parser->lexer;
	struct action *action = add_action(parser, ACTION_AGGREGATE, lexer->token.start);
	struct aggregation *aggregation = take_aggregation(parser);

	parser->script->flags |= FBTRACE_SCRIPT_AGGREGATES;
	parser->in_aggregation = true;
	if (lexer_accept(lexer, '[')) {
		do {
			struct node *key = parse_operand(parser);

			if (action->fields.count == FBTRACE_MAX_KEYS)
				syntax_error(lexer, key->at, "an aggregation has at most %d keys",
					     FBTRACE_MAX_KEYS);
			*vec_add(&action->fields) = (struct operand){ key };
		} while (lexer_accept(lexer, ','));
		lexer_expect(lexer, ']');
	}
	lexer_expect(lexer, '=');
	if (lexer->token.kind != TOKEN_NAME || *skip_blanks(lexer->cursor) != '(')
		lexer_expected(lexer, "a function such as count(), sum() or quantize()");
	action->value = parse_call(parser);
	parser->in_aggregation = false;
	if (!lexer->failed)
		feed(parser, action, aggregation);
}

static void take_subject(struct parser *parser, const struct action *action)
{
	u32 subject = take_aggregation(parser)->output;
	struct output *order = &parser->script->outputs.items[action->output];

	if (order->nr_numbers < OUTPUT_MAX_NUMBERS)
		order->numbers[order->nr_numbers++] = (s32)(subject - action->output);
	else
		syntax_error(&parser->lexer, action->at, "printa() takes at most %d aggregations",
			     OUTPUT_MAX_NUMBERS);
}

static void add_count(struct parser *parser, struct action *action, struct node *node,
		      u64 otherwise)
{
	if (!node) {
		node = new_node(parser, NODE_NUMBER, action->at);
		node->type = LONG_TYPE;
		node->number = otherwise;
	}
	*vec_add(&action->fields) = (struct operand){ node, CONVERT_COUNT };
}

/* The keys are left to the check, which knows their types. */
static void check_format(struct parser *parser, const struct output *output, const char *at)
{
	const char *rest = output->text;
	struct conversion conversion;
	unsigned int values = 0;

	while ((conversion = next_conversion(parser, &rest, at)).letter) {
		values += conversion.takes_aggregation;
		if (conversion.takes_width || conversion.takes_precision)
			syntax_error(&parser->lexer, at, "printa() has no value for a width of *");
		if (conversion.takes_aggregation && strchr("sSk", conversion.letter))
			syntax_error(&parser->lexer, at,
				     "an aggregation's value is a number, not a %%%c",
				     conversion.letter);
	}
	if (output->nr_numbers > 1 && values > output->nr_numbers)
		syntax_error(&parser->lexer, at, "the format has %u %%@ for %u aggregations",
			     values, output->nr_numbers);
}

void parse_printa(struct parser *parser, struct action *action)
{
	struct lexer *lexer = &parser->lexer;
	bool has_format = lexer->token.kind == TOKEN_STRING;
	const char *at = lexer->token.start;

	action->output = new_output(parser, OUTPUT_PRINTA,
				    xstrdup(has_format ? text_string(&lexer->string) : ""));
	if (has_format) {
		if (!*text_string(&lexer->string))
			syntax_error(lexer, at, "the format is empty");
		lexer_next(lexer);
		lexer_expect(lexer, ',');
	}
	do
		take_subject(parser, action);
	while (lexer_accept(lexer, ','));
	check_format(parser, &parser->script->outputs.items[action->output], at);
	add_count(parser, action, NULL, 0);
}

void parse_order(struct parser *parser, struct action *action, const struct token *name)
{
	enum output_kind kind = token_is(name, "clear") ? OUTPUT_CLEAR :
				token_is(name, "trunc") ? OUTPUT_TRUNC :
							  OUTPUT_NORMALIZE;
	struct lexer *lexer = &parser->lexer;

	action->output = new_output(parser, kind, xstrdup(""));
	take_subject(parser, action);
	if (token_is(name, "normalize") || (kind == OUTPUT_TRUNC && lexer->token.kind == ',')) {
		lexer_expect(lexer, ',');
		add_count(parser, action, parse_operand(parser), 0);
	} else if (kind != OUTPUT_CLEAR) {
		add_count(parser, action, NULL, kind == OUTPUT_NORMALIZE);
	}
}
