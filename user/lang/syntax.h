/* SPDX-License-Identifier: GPL-2.0 */
/* A script, as parsed. The names in a clause's body mean nothing until it meets a function. */
#ifndef LANG_SYNTAX_H
#define LANG_SYNTAX_H

#include "lang/lexer.h"
#include "lang/spec.h"
#include "trace/outputs.h"

#define MAX_TEXT_SIZE (1 << 20)
#define MAX_CLAUSES 1024
#define MAX_ACTIONS 4096
#define MAX_NESTING 64
#define MAX_HEIGHT 512 /* a chain such as a || b || c grows a tree without nesting */
#define MAX_KEYS 8
#define MAX_OPERANDS 32

enum node_kind {
	NODE_NUMBER,
	NODE_STRING,
	NODE_NAME,
	NODE_NAMED_ARGUMENT, /* args.@text */
	NODE_NUMBERED_ARGUMENT, /* args[@number] */
	NODE_MEMBER, /* @op is '.' or TOKEN_ARROW */
	NODE_INDEX,
	NODE_UNARY,
	NODE_BINARY,
	NODE_CHOICE,
	NODE_CAST, /* to @type, on top of any BTF type of name @text and kind @op: the @number'th */
	NODE_STR, /* @number is the length, or 0 */
	NODE_STACK, /* @op is the instruction; @number is the depth, or 0 */
};

struct node {
	enum node_kind kind;
	int op;
	const char *at;
	unsigned int height;
	struct node *operands[3];
	char *text;
	u64 number;
	struct ctype type;
};

enum action_kind {
	ACTION_TRACE,
	ACTION_PRINTF,
	ACTION_AGGREGATE,
	ACTION_EXIT,
	ACTION_SNAPSHOT,
};

struct operand {
	struct node *node;
	char conversion; /* in a printf */
};

struct action {
	enum action_kind kind;
	u32 output;
	VEC(struct operand) fields;
	struct node *value; /* the status, or what is aggregated; NULL for count() */
};

struct body {
	const struct script_text *input;
	const char *at;
	struct node *predicate;
	VEC(struct action) actions;
	const struct node *needs_return; /* the first retval or duration */
	bool predicate_needs_return;
	VEC(struct node *) nodes; /* to free */
};

static inline bool body_records(const struct body *body)
{
	vec_for_each(action, &body->actions) {
		if (action->kind != ACTION_AGGREGATE)
			return true;
	}
	return !body->actions.count;
}

struct clause {
	/* Where the clause runs: with a body, a bare function has been narrowed to one point. */
	struct specs specs;
	struct body *body; /* NULL if it has no predicate and no action */
	bool is_root; /* its functions open a graph, where its predicate holds */
};

/* All zeroes is an empty one. */
struct script {
	VEC(struct clause *) clauses;
	VEC(struct output) outputs; /* all uses of one aggregation share a number */
	u32 flags; /* FBTRACE_SCRIPT_* */
	bool takes_snapshots;
	bool quiet; /* #pragma D option quiet */
	unsigned int string_size; /* #pragma D option strsize=N; 0 if not given */
	VEC(struct script_text *) inputs; /* for messages */
	size_t nr_actions;
};

struct parser {
	struct lexer lexer;
	struct script *script;
	struct body *body;
	unsigned int nesting;
	unsigned int brackets; /* inside any, a slash always divides */
	unsigned int ignored_pragmas;
	bool in_predicate;
	bool in_aggregation;
	bool in_roots;
};

/* After an error these still return a tree, though it means nothing. */
struct node *parse_expression(struct parser *parser);
void parse_action(struct parser *parser);
/* Reports the call of a function that is not known, suggesting one of @known. */
void unknown_function(struct parser *parser, const struct token *name, const char *const *known);

#endif
