// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>

#include "base/units.h"
#include "lang/script.h"
#include "lang/words.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define MAX_PRAGMA_WARNINGS 16

#define DECLARATIONS                                                                           \
	"self this inline typedef struct union enum translator provider extern int long char " \
	"short unsigned string uint64_t int64_t uint32_t int32_t size_t"

static void ignore_pragma(struct parser *parser, const char *at, const char *message)
{
	if (parser->ignored_pragmas++ < MAX_PRAGMA_WARNINGS)
		script_text_warn(parser->lexer.input, at, message);
}

static void set_option(struct parser *parser, const char *option, const char *at)
{
	const char *size = strncmp(option, "strsize=", 8) ? NULL : option + 8;
	char *message;
	u64 bytes;

	if (!strcmp(option, "quiet")) {
		parser->script->quiet = true;
	} else if (size && parse_size(size, &bytes) && bytes && bytes <= FBTRACE_MAX_STRING) {
		parser->script->string_size = bytes;
	} else if (size) {
		syntax_error(&parser->lexer, at, "strsize must be from 1 to %d",
			     FBTRACE_MAX_STRING);
	} else {
		message = xasprintf("the option '%.60s' is ignored; only quiet and strsize apply",
				    option);
		ignore_pragma(parser, at, message);
		free(message);
	}
}

/* Returns the next word of a directive, or "". A comment ends the directive. */
static char *directive_word(struct lexer *lexer)
{
	const char *start = lexer->cursor + strspn(lexer->cursor, " \t");
	size_t length = strcspn(start, SPACES "/");

	lexer->cursor = start + length;
	return xstrndup(start, length);
}

static void parse_directive(struct parser *parser)
{
	struct lexer *lexer = &parser->lexer;
	const char *start = lexer->cursor++;
	char *words[4];

	if (*lexer->cursor == '!') {
		lexer->cursor = strchrnul(start, '\n');
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		words[i] = directive_word(lexer);
	if (strcmp(words[0], "pragma") != 0) {
		syntax_error(
			lexer, start,
			"the preprocessor (#%.20s) is not supported; comments are /* */ and //",
			words[0]);
	} else if (!strcmp(words[1], "D") && !strcmp(words[2], "option")) {
		set_option(parser, words[3], lexer->cursor - strlen(words[3]));
	} else {
		ignore_pragma(parser, start, "this pragma is ignored");
		lexer->cursor = strchrnul(start, '\n');
	}
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		free(words[i]);
}

static bool is_timer(const char *text)
{
	return !strncmp(text, "tick-", 5) || !strncmp(text, "profile-", 8);
}

static void parse_spec(struct lexer *lexer, struct specs *specs)
{
	const char *start = lexer->cursor;
	size_t length = spec_length(start);
	char *text = xstrndup(start, length);

	lexer->cursor += length;
	if (!length) {
		syntax_error(lexer, start, "expected a probe, such as vfs_read:entry");
	} else if (is_among(text, length, "BEGIN END ERROR") ||
		   (is_timer(text) && !strchr(text, ':'))) {
		syntax_error(lexer, start,
			     "%.60s probes are not supported; fbt is the only provider", text);
	} else if (is_among(text, length, DECLARATIONS)) {
		syntax_error(lexer, start, "declarations (%s) and variables are not supported",
			     text);
	} else if (specs_parse(specs, text)) {
		script_text_point(lexer->input, start, "in this probe");
		lexer->failed = true;
	}
	free(text);
}

static void parse_specs(struct lexer *lexer, struct specs *specs)
{
	for (;;) {
		parse_spec(lexer, specs);
		lexer_skip(lexer);
		if (lexer->failed || *lexer->cursor != ',')
			return;
		lexer->cursor++;
		lexer_skip(lexer);
		if (lexer->failed)
			return;
	}
}

/* These two leave the closing token as the current one, with the cursor just past it. */
static void parse_predicate(struct parser *parser)
{
	struct lexer *lexer = &parser->lexer;

	lexer->cursor++;
	lexer_next(lexer);
	parser->in_predicate = true;
	parser->body->predicate = parse_expression(parser);
	parser->in_predicate = false;
	parser->body->predicate_needs_return = parser->body->needs_return;
	if (lexer->token.kind != '/')
		lexer_expected(lexer, "the '/' that ends the predicate");
}

static void parse_actions(struct parser *parser)
{
	struct lexer *lexer = &parser->lexer;

	lexer->cursor++;
	lexer_next(lexer);
	while (lexer->token.kind != '}' && lexer->token.kind != TOKEN_END) {
		if (lexer_accept(lexer, ';'))
			continue;
		parse_action(parser);
		if (lexer->token.kind != '}' && lexer->token.kind != ';')
			lexer_expected(lexer, "';' or '}'");
	}
	if (lexer->token.kind != '}')
		lexer_expected(lexer, "'}'");
}

static void body_free(struct body *body)
{
	if (!body)
		return;
	vec_for_each(node, &body->nodes) {
		free((*node)->text);
		free(*node);
	}
	vec_for_each(action, &body->actions)
		free(action->fields.items);
	free(body->nodes.items);
	free(body->actions.items);
	free(body);
}

static void choose_points(struct parser *parser, struct clause *clause)
{
	const struct node *late = clause->body->needs_return;

	vec_for_each(spec, &clause->specs.list) {
		if (spec->provider == FBTRACE_PROVIDER_BRANCH)
			syntax_error(
				&parser->lexer, clause->body->at,
				"%s only counts, and takes no predicate or action; probe FUNCTION+OFFSET",
				spec->text);
		else if (spec->points == FBTRACE_BOTH_POINTS)
			spec->points = FBTRACE_POINT_BIT(late ? FBTRACE_RETURN : FBTRACE_ENTRY);
		else if (late && spec->points == FBTRACE_POINT_BIT(FBTRACE_ENTRY))
			syntax_error(&parser->lexer, late->at,
				     "%s is known only at a return, and %s is an %s; use :return",
				     late->text, spec->text,
				     provider_is_inner(spec->provider) ? "instruction" : "entry");
	}
}

static void check_root(struct parser *parser, const struct clause *clause)
{
	const struct body *body = clause->body;

	vec_for_each(spec, &clause->specs.list) {
		if (provider_is_inner(spec->provider))
			syntax_error(&parser->lexer, body->at,
				     "'%s': --graph takes whole functions", spec->text);
		else if (body->predicate && (body->predicate_needs_return ||
					     spec->points == FBTRACE_POINT_BIT(FBTRACE_RETURN)))
			syntax_error(
				&parser->lexer, body->at,
				"a graph opens at the entry, so its predicate cannot wait for the return; record all, and use report's --errors or --slower-than");
	}
}

static void parse_clause(struct parser *parser)
{
	struct clause *clause = xzalloc(sizeof(*clause));
	struct body *body = xzalloc(sizeof(*body));
	struct lexer *lexer = &parser->lexer;

	*vec_add(&parser->script->clauses) = clause;
	*body = (struct body){ .input = lexer->input, .at = lexer->cursor };
	parser->body = clause->body = body;

	parse_specs(lexer, &clause->specs);
	if (!lexer->failed && *lexer->cursor == '/') {
		parse_predicate(parser);
		lexer_skip(lexer);
	}
	if (!lexer->failed && *lexer->cursor == '{')
		parse_actions(parser);

	clause->is_root = parser->in_roots;
	if (!lexer->failed && clause->is_root)
		check_root(parser, clause);
	if (!lexer->failed && (body->predicate || body->actions.count)) {
		choose_points(parser, clause);
	} else {
		body_free(body);
		clause->body = NULL;
	}
}

static const struct script_text *add_input(struct script *script, const char *origin,
					   const char *text)
{
	struct script_text *input = xzalloc(sizeof(*input));

	if (!strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		text += strlen(BYTE_ORDER_MARK);
	*input = (struct script_text){ xstrdup(origin), xstrdup(text) };
	/* A lone CR ends a line too, or a comment or a #! would swallow the rest. */
	for (char *c = input->text; (c = strchr(c, '\r')); c++) {
		if (c[1] != '\n')
			*c = '\n';
	}
	*vec_add(&script->inputs) = input;
	return input;
}

static int parse_text(struct script *script, const char *origin, const char *text, size_t length,
		      bool are_roots)
{
	struct parser parser = { .script = script, .in_roots = are_roots };
	struct lexer *lexer = &parser.lexer;
	size_t before = script->clauses.count;

	if (length > MAX_TEXT_SIZE)
		return fail("%s: a script has at most 1 MiB of text", origin);
	if (strlen(text) != length)
		return fail("%s holds a NUL byte; a script is text, in UTF-8", origin);
	lexer->input = add_input(script, origin, text);
	lexer->cursor = lexer->input->text;

	for (lexer_skip(lexer); !lexer->failed && *lexer->cursor; lexer_skip(lexer)) {
		if (*lexer->cursor == '#')
			parse_directive(&parser);
		else if (*lexer->cursor == ';')
			lexer->cursor++;
		else if (script->clauses.count < MAX_CLAUSES)
			parse_clause(&parser);
		else
			syntax_error(lexer, lexer->cursor, "a script has at most %d clauses",
				     MAX_CLAUSES);
	}
	if (script->clauses.count == before)
		syntax_error(lexer, lexer->cursor, "expected a probe, such as vfs_read:entry");
	text_free(&lexer->string);
	return lexer->failed ? -1 : 0;
}

int script_parse(struct script *script, const char *text)
{
	return parse_text(script, "<clause>", text, strlen(text), false);
}

int script_parse_roots(struct script *script, const char *text)
{
	return parse_text(script, "<--graph>", text, strlen(text), true);
}

size_t script_count(const struct script *script, bool roots)
{
	size_t count = 0;

	vec_for_each(clause, &script->clauses)
		count += (*clause)->is_root == roots;
	return count;
}

int script_parse_file(struct script *script, const char *path)
{
	FILE *file = fopen(path, "re");
	size_t length;
	char *text;
	int result;

	if (!file)
		return fail("cannot open %s: %s", path, strerror(errno));
	/* One byte shows that it is too long, and one is the NUL. */
	text = xzalloc(MAX_TEXT_SIZE + 2);
	length = fread(text, 1, MAX_TEXT_SIZE + 1, file);
	if (ferror(file))
		result = fail("cannot read %s: %s", path, strerror(errno));
	else
		result = parse_text(script, path, text, length, false);
	free(text);
	fclose(file);
	return result;
}

void script_free(struct script *script)
{
	vec_for_each(clause, &script->clauses) {
		specs_free(&(*clause)->specs);
		body_free((*clause)->body);
		free(*clause);
	}
	vec_for_each(output, &script->outputs)
		free(output->text);
	vec_for_each(input, &script->inputs) {
		free((*input)->origin);
		free((*input)->text);
	}
	vec_free_all(&script->inputs);
	free(script->clauses.items);
	free(script->outputs.items);
	*script = (struct script){};
}
