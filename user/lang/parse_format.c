// SPDX-License-Identifier: GPL-2.0
#include "lang/parser.h"

struct conversion next_conversion(struct parser *parser, const char **format, const char *at)
{
	const char *start = strchr(*format, '%');
	struct conversion conversion;

	while (start && start[1] == '%')
		start = strchr(start + 2, '%');
	if (!start)
		return (struct conversion){};
	*format = start + 1;
	conversion = conversion_parse(format);
	if (conversion.width > CONVERSION_MAX_WIDTH || conversion.precision > CONVERSION_MAX_WIDTH)
		syntax_error(&parser->lexer, at, "a width or precision is at most %d",
			     CONVERSION_MAX_WIDTH);
	if (conversion.letter && strchr("eEfgG", conversion.letter))
		syntax_error(&parser->lexer, at, "floating point ('%.*s') is not supported",
			     (int)(*format - start), start);
	if (!conversion.letter || !strchr(CONVERSION_LETTERS, conversion.letter))
		syntax_error(&parser->lexer, at,
			     "'%.*s' is no conversion; the letters are " CONVERSION_LETTERS,
			     (int)(*format - start), start);
	if (conversion.size && conversion.letter && strchr("sSCk", conversion.letter))
		syntax_error(&parser->lexer, at, "'%.*s' can have no length modifier",
			     (int)(*format - start), start);
	return parser->lexer.failed ? (struct conversion){} : conversion;
}

static void parse_value(struct parser *parser, struct action *action, char letter)
{
	struct lexer *lexer = &parser->lexer;
	struct node *node;

	if (action->fields.count == MAX_OPERANDS)
		syntax_error(lexer, action->at, "printf() takes at most %d values", MAX_OPERANDS);
	if (lexer->token.kind == ')')
		syntax_error(lexer, lexer->token.start, "the format's %%%c has no value", letter);
	lexer_expect(lexer, ',');
	node = parse_operand(parser);
	*vec_add(&action->fields) = (struct operand){ node, letter };
}

void parse_printf(struct parser *parser, struct action *action)
{
	struct lexer *lexer = &parser->lexer;
	const char *at = lexer->token.start, *rest;
	struct conversion conversion;

	if (lexer->token.kind != TOKEN_STRING) {
		lexer_expected(lexer, "a format in double quotes");
		return;
	}
	action->output = new_output(parser, OUTPUT_PRINTF, xstrdup(text_string(&lexer->string)));
	rest = parser->script->outputs.items[action->output].text;
	if (!*rest)
		syntax_error(lexer, at, "the format is empty");
	lexer_next(lexer);

	while ((conversion = next_conversion(parser, &rest, at)).letter) {
		if (conversion.takes_aggregation)
			syntax_error(lexer, at, "%%@ belongs in the format of printa()");
		for (int i = 0; i < conversion.takes_width + conversion.takes_precision; i++)
			parse_value(parser, action, CONVERT_COUNT);
		parse_value(parser, action, conversion.letter);
	}
	if (lexer_accept(lexer, ','))
		syntax_error(lexer, lexer->token.start,
			     "the format has no conversion for this value");
}
