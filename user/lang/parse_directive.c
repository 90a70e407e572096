// SPDX-License-Identifier: GPL-2.0
/* Lines that start with #, and D's options. */
#include <stdint.h>

#include <fbtrace/ioctl.h>

#include "base/units.h"
#include "lang/parser.h"
#include "lang/words.h"
#include "trace/sorting.h"

#define MAX_PRAGMA_WARNINGS 16

/* These tune DTrace's buffers or its compiler, and there is nothing here for them to change. */
#define IDLE_SIZES \
	"specsize nspec jstackframes jstackstrsize scratchsize nregs iregs tregs maxframes"
#define IDLE_RATES "switchrate aggrate statusrate cleanrate"
#define IDLE_FLAGS                                                                                               \
	"destructive zdefs empty errtags verbose version nolibs bufresize knodefs unodefs late "                 \
	"evaltime lazyload amin libdir incdir cpp stdc debug core grabanon droptags noresolve pcapsize lockmem " \
	"linkmode ctypes pspec"
/* These would change what DTrace prints. */
#define IGNORED \
	"flowindent bufpolicy cpu rawbytes stackindent agghist aggpack aggzoom aggpercpu quietresize"

static void ignore(struct parser *parser, const char *at, const char *what)
{
	char *message = xasprintf("%.60s is ignored%s", what,
				  strcmp(what, "flowindent") ? "" : "; use --tree");

	if (parser->ignored_pragmas++ < MAX_PRAGMA_WARNINGS)
		script_text_warn(parser->lexer.input, at, message);
	free(message);
}

static bool is_rate(const char *value)
{
	const char *unit = value + strspn(value, "0123456789");

	return unit > value && (!*unit || !strcasecmp(unit, "hz") || time_unit(unit, strlen(unit)));
}

static bool set_number(struct parser *parser, const char *name, const char *value, const char *at)
{
	struct script_options *options = &parser->script->options;
	u64 unused;
	const struct {
		const char *names;
		u64 *number, least, most;
	} numbers[] = {
		{ "strsize", &options->string_size, 1, FBTRACE_MAX_STRING },
		{ "stackframes", &options->frames, 1, FBTRACE_MAX_FRAMES },
		{ "ustackframes", &options->user_frames, 1, FBTRACE_MAX_FRAMES },
		{ "aggsize", &options->table_size, 1, FBTRACE_MAX_TABLE },
		{ "dynvarsize", &options->variables_size, 1, 1U << 30 },
		{ "bufsize", &options->ring_size, 1, FBTRACE_RING_MAX },
		{ IDLE_SIZES, &unused, 0, UINT32_MAX },
	};

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		u64 *number = numbers[i].number;

		if (!is_one_of(name, numbers[i].names))
			continue;
		if (!value || !parse_size(value, number) || *number < numbers[i].least ||
		    *number > numbers[i].most)
			syntax_error(&parser->lexer, at, "%s must be from %llu to %llu", name,
				     numbers[i].least, numbers[i].most);
		return true;
	}
	return false;
}

static bool set_flag(struct parser *parser, const char *name, const char *value, const char *at)
{
	struct script *script = parser->script;
	bool *flag = !strcmp(name, "quiet")	  ? &script->options.quiet :
		     !strcmp(name, "defaultargs") ? &script->macros.have_defaults :
		     !strcmp(name, "argref")	  ? &script->macros.may_be_unused :
						    NULL;

	if (flag && !parse_switch(value, flag))
		syntax_error(&parser->lexer, at, "%s takes no value, or yes or no", name);
	return flag;
}

/* Returns true if it is one for the recorder. @value is NULL if there is none. */
static bool set_option(struct parser *parser, const char *name, const char *value, const char *at)
{
	struct sorting sorting = {};

	if (sorting_has_option(name)) {
		if (!sorting_set(&sorting, name, value))
			syntax_error(&parser->lexer, at, "this is no value for %s", name);
		return true;
	}
	if (is_one_of(name, IGNORED))
		ignore(parser, at, name);
	else if (is_one_of(name, IDLE_RATES) && !is_rate(value ?: ""))
		syntax_error(&parser->lexer, at, "%s must be a rate or a time, as in 10hz or 1s",
			     name);
	else if (!is_one_of(name, IDLE_RATES " " IDLE_FLAGS) &&
		 !set_flag(parser, name, value, at) && !set_number(parser, name, value, at))
		syntax_error(&parser->lexer, at, "there is no option '%.60s'", name);
	return false;
}

/* Returns the next word of a directive, or "". A comment ends the directive. */
static char *directive_word(struct lexer *lexer, const char **at)
{
	const char *end = *at = lexer->cursor += strspn(lexer->cursor, " \t");

	while (!strchr(SPACES ";", *end) && !starts_with(end, "/*") && !starts_with(end, "//"))
		end++;
	return lexer_take_text(lexer, end - *at);
}

static void parse_option(struct parser *parser)
{
	const char *at, *rest_at;
	char *text = directive_word(&parser->lexer, &at), *value = text;
	char *rest = directive_word(&parser->lexer, &rest_at), *whole = xstrdup(text);
	const char *name = strsep(&value, "=");

	if (!*name || *rest)
		syntax_error(&parser->lexer, *name ? rest_at : at,
			     "write one option, as NAME or NAME=VALUE");
	if (set_option(parser, name, value, at))
		new_output(parser, OUTPUT_OPTION, xstrdup(whole));
	free(whole);
	free(rest);
	free(text);
}

static bool accept_word(struct lexer *lexer, const char *words)
{
	const char *at = lexer->cursor + strspn(lexer->cursor, " \t");
	bool found = is_among(at, name_length(at), words);

	lexer->cursor = found ? at + name_length(at) : at;
	return found;
}

void parse_directive(struct parser *parser)
{
	struct lexer *lexer = &parser->lexer;
	const char *start = lexer->cursor++;
	int length = (int)strcspn(start, "\r\n");

	if (accept_word(lexer, "error")) {
		syntax_error(lexer, start, "%.*s", length, start);
	} else if (!accept_word(lexer, "pragma")) {
		if (!strchr("!\r\n", *lexer->cursor) && !accept_word(lexer, "ident line"))
			syntax_error(lexer, start,
				     "this needs the preprocessor, -C; comments are /* */ and //");
	} else if (!accept_word(lexer, "D")) {
		if (!accept_word(lexer, "ident"))
			ignore(parser, start, "this pragma");
	} else if (accept_word(lexer, "option")) {
		parse_option(parser);
		return;
	} else if (!accept_word(lexer, "attributes binding depends_on ident line")) {
		syntax_error(lexer, lexer->cursor, "expected 'option' after '#pragma D'");
	}
	lexer->cursor = start + length;
}

/* Only the order of aggregations can change as the script runs. Any other holds from its start. */
void parse_setopt(struct parser *parser, struct action *action)
{
	struct node *name = parse_operand(parser), *value = NULL;

	action->output = new_output(parser, OUTPUT_SETOPT, xstrdup(""));
	*vec_add(&action->fields) = (struct operand){ name, 's' };
	if (lexer_accept(&parser->lexer, ',')) {
		value = parse_operand(parser);
		*vec_add(&action->fields) = (struct operand){ value, 's' };
	}
	if (name->kind == NODE_STRING && (!value || value->kind == NODE_STRING))
		set_option(parser, name->text, value ? value->text : NULL, name->at);
}
