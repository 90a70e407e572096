// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "lang/parser.h"
#include "lang/scope.h"
#include "lang/script.h"

static void parse_spec(struct lexer *lexer, struct clause *clause)
{
	const char *start = lexer->cursor;
	char *text = lexer_take_text(lexer, spec_length(start));

	if (!*text) {
		syntax_error(lexer, start, "expected a probe, such as vfs_read:entry");
	} else if (spec_names_error(text)) {
		clause->handles_errors = true;
	} else if (!lexer->failed && specs_parse(&clause->specs, text)) {
		script_text_point(lexer->input, start, "in this probe");
		lexer->failed = true;
	}
	free(text);
}

static void parse_specs(struct lexer *lexer, struct clause *clause)
{
	for (;;) {
		parse_spec(lexer, clause);
		lexer_skip(lexer);
		if (lexer->failed || *lexer->cursor != ',')
			return;
		lexer->cursor++;
		lexer_skip(lexer);
		if (lexer->failed)
			return;
	}
}

/* Leaves the closing slash as the current one, with the cursor just past it. */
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

static void body_free(struct body *body)
{
	if (!body)
		return;
	vec_for_each(action, &body->actions)
		free(action->fields.items);
	free(body->actions.items);
	free(body);
}

static void choose_points(struct parser *parser, struct clause *clause)
{
	struct body *body = clause->body;
	const struct node *late = body->needs_return;

	body->is_whole |= clause->handles_errors;
	vec_for_each(spec, &clause->specs.list) {
		bool at_return = late ||
				 (body->uses_errno && spec->provider == FBTRACE_PROVIDER_SYSCALL);

		body->is_whole |= spec->provider == FBTRACE_PROVIDER_TIMER;
		if (spec->provider == FBTRACE_PROVIDER_BRANCH || spec->is_user_branch)
			syntax_error(&parser->lexer, body->at,
				     "%s only counts, and takes no predicate or action%s",
				     spec->text,
				     spec->is_user_branch ? "" : "; probe FUNCTION+OFFSET");
		else if (spec->points == FBTRACE_BOTH_POINTS)
			spec->points =
				FBTRACE_POINT_BIT(at_return ? FBTRACE_RETURN : FBTRACE_ENTRY);
		else if (late && provider_has_points(spec->provider))
			syntax_error(&parser->lexer, late->at,
				     "%s is known only at a return, and %s has none", late->text,
				     spec->text);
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
		if (provider_is_inner(spec->provider) || provider_has_points(spec->provider) ||
		    spec->is_user_branch)
			syntax_error(&parser->lexer, body->at,
				     "'%s': --graph takes whole functions or system calls",
				     spec->text);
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
	*body = (struct body){ parser->script, lexer->cursor };
	parser->body = clause->body = body;

	parse_specs(lexer, clause);
	if (!lexer->failed && *lexer->cursor == '/') {
		parse_predicate(parser);
		lexer_skip(lexer);
	}
	if (!lexer->failed && *lexer->cursor == '{') {
		lexer->cursor++;
		lexer_next(lexer);
		parse_actions(parser);
	}

	parser->script->handles_errors |= clause->handles_errors;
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

static void parse_outside_clauses(struct parser *parser)
{
	struct body unkept = {};

	parser->body = &unkept;
	lexer_next(&parser->lexer);
	parse_declaration(parser);
	parser->body = NULL;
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
	struct parser parser = { .lexer.macros = &script->macros,
				 .script = script,
				 .in_roots = are_roots };
	struct lexer *lexer = &parser.lexer;
	size_t before = script->clauses.count + script->declarations.count;

	if (length > MAX_TEXT_SIZE)
		return fail("%s: a script has at most 1 MiB of text", origin);
	if (strlen(text) != length)
		return fail("%s holds a NUL byte; a script is text, in UTF-8", origin);
	script->scope = script->scope ?: xzalloc(sizeof(*script->scope));
	lexer->input = add_input(script, origin, text);
	lexer->cursor = lexer->input->text;

	for (lexer_skip(lexer); !lexer->failed && *lexer->cursor; lexer_skip(lexer)) {
		if (*lexer->cursor == '#')
			parse_directive(&parser);
		else if (*lexer->cursor == ';')
			lexer->cursor++;
		else if (starts_declaration(&parser, lexer->cursor))
			parse_outside_clauses(&parser);
		else if (script->clauses.count < MAX_CLAUSES)
			parse_clause(&parser);
		else
			syntax_error(lexer, lexer->cursor, "a script has at most %d clauses",
				     MAX_CLAUSES);
	}
	if (script->clauses.count + script->declarations.count == before)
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

int script_parse_file(struct script *script, const char *path,
		      const struct preprocessor *preprocessor)
{
	FILE *file = fopen(path, "re");
	struct text text = {};
	int result = 0;

	if (!file)
		return fail("cannot open %s: %s", path, strerror(errno));
	/* One more byte shows that it is too long. */
	text.length = fread(text_extend(&text, MAX_TEXT_SIZE + 1), 1, MAX_TEXT_SIZE + 1, file);
	if (ferror(file))
		result = fail("cannot read %s: %s", path, strerror(errno));
	else if (preprocessor && text.length <= MAX_TEXT_SIZE &&
		 strlen(text_string(&text)) == text.length)
		result = preprocess(preprocessor, path, &text, MAX_TEXT_SIZE + 1);
	script->macros.name = path;
	result = result ?: parse_text(script, path, text_string(&text), text.length, false);
	text_free(&text);
	fclose(file);
	return result;
}

int script_complete(const struct script *script)
{
	const struct aggregation *unfed = NULL;

	map_for_each(entry, &script->aggregations) {
		const struct aggregation *aggregation = entry->value;

		if (!aggregation->is_fed && (!unfed || aggregation->output < unfed->output))
			unfed = aggregation;
	}
	if (unfed)
		return script_fail(script, unfed->at,
				   "nothing is ever assigned to this aggregation");
	if (script->declarations.count && !script->clauses.count)
		return script_fail(script, script->declarations.items[0]->at,
				   "the script has declarations, but no probe");
	return 0;
}

int script_fail(const struct script *script, const char *at, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	script_text_vfail(script_input(script, at), at, format, args);
	va_end(args);
	return -1;
}

bool script_has_user_probes(const struct script *script)
{
	vec_for_each(clause, &script->clauses) {
		vec_for_each(spec, &(*clause)->specs.list) {
			if (provider_is_user(spec->provider))
				return true;
		}
	}
	return false;
}

bool script_has_user_roots(const struct script *script)
{
	vec_for_each(clause, &script->clauses) {
		vec_for_each(spec, &(*clause)->specs.list) {
			if ((*clause)->is_root && provider_is_user(spec->provider))
				return true;
		}
	}
	return false;
}

bool script_needs_kernel(const struct script *script)
{
	vec_for_each(clause, &script->clauses) {
		vec_for_each(spec, &(*clause)->specs.list) {
			if ((spec->provider != FBTRACE_PROVIDER_TIMER &&
			     !provider_is_user(spec->provider)) ||
			    spec->timer & FBTRACE_TIMER_PROFILE)
				return true;
		}
	}
	return (script->uses_kernel && !script_has_user_probes(script)) || !script->clauses.count;
}

void script_free(struct script *script)
{
	vec_for_each(clause, &script->clauses) {
		specs_free(&(*clause)->specs);
		body_free((*clause)->body);
	}
	vec_for_each(node, &script->nodes) {
		free((*node)->text);
		free((*node)->list.items);
	}
	vec_for_each(output, &script->outputs)
		output_free(output);
	vec_for_each(input, &script->inputs) {
		free((*input)->origin);
		free((*input)->text);
	}
	map_for_each(entry, &script->aggregations)
		free(entry->value);
	map_free(&script->aggregations);
	map_free(&script->type_names);
	map_free(&script->own_names);
	scope_free(script->scope);
	vec_free_all(&script->inputs);
	vec_free_all(&script->nodes);
	vec_free_all(&script->clauses);
	free(script->declarations.items);
	free(script->outputs.items);
	free(script->macros.arguments.items);
	*script = (struct script){};
}
