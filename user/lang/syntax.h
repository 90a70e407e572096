/* SPDX-License-Identifier: GPL-2.0 */
/* A script, as parsed. The names in a clause's body mean nothing until it meets a function. */
#ifndef LANG_SYNTAX_H
#define LANG_SYNTAX_H

#include "base/map.h"
#include "lang/lexer.h"
#include "lang/spec.h"
#include "trace/outputs.h"

#define MAX_TEXT_SIZE (1 << 20)
#define MAX_CLAUSES 1024
#define MAX_ACTIONS 4096
#define MAX_NESTING 64
#define MAX_HEIGHT 512 /* a chain such as a || b || c grows a tree without nesting */
#define MAX_OPERANDS 64
#define MAX_DECLARATIONS 65536

enum storage {
	STORAGE_GLOBAL,
	STORAGE_TASK, /* self-> */
	STORAGE_LOCAL, /* this-> */
	STORAGE_EXTERN, /* gives a kernel variable its type */
	STORAGE_TAG,

	/* These share their names with the globals. */
	STORAGE_TYPEDEF,
	STORAGE_INLINE,
	STORAGE_ENUMERATOR,
};

enum node_kind {
	NODE_NUMBER,
	NODE_STRING,
	NODE_NAME, /* @op is an enum storage: one of the first three */
	NODE_KERNEL_NAME,
	NODE_TARGET,
	NODE_NAMED_ARGUMENT, /* args.@text */
	NODE_NUMBERED_ARGUMENT, /* args[@number] */
	NODE_MEMBER, /* @op is '.' or TOKEN_ARROW */
	NODE_INDEX, /* by @list */
	NODE_UNARY,
	NODE_BINARY,
	NODE_CHOICE,
	NODE_ASSIGN, /* @op is '=' or a binary operator; with @number, it gives the old value */
	NODE_CAST, /* of the first operand to the second */
	NODE_SIZEOF, /* of a value or a type */
	NODE_OFFSETOF,
	NODE_CALL, /* of @text, with @list */

	/* The rest are types, and declarations. */
	NODE_BASIC_TYPE,
	NODE_NAMED_TYPE, /* the @number'th of name @text and BTF kind @op */
	NODE_DEFINITION, /* the same, with @list between braces */
	NODE_POINTER,
	NODE_ARRAY, /* @list has its length, the types of its keys, or nothing */
	NODE_FUNCTION,
	NODE_PARENTHESES,
	NODE_DECLARATION, /* of any @text, with storage @op, any type, and any width or value */
};

struct node {
	enum node_kind kind;
	int op;
	const char *at;
	unsigned int height;
	struct node *operands[3];
	VEC(struct node *) list;
	char *text;
	u64 number;
	struct ctype type;
};

static inline bool node_is_type(const struct node *node)
{
	return node->kind >= NODE_BASIC_TYPE;
}

#define ACTION_NAMES \
	"trace tracemem print printf printa clear trunc normalize denormalize setopt exit snapshot"

enum action_kind {
	/* These record the event. */
	ACTION_OUTPUT,
	ACTION_PRINT,
	ACTION_TRACEMEM, /* the fields are the address, the size, and any size to show */
	ACTION_EXIT,
	ACTION_SNAPSHOT,

	ACTION_AGGREGATE,
	ACTION_EVALUATE,
	ACTION_IF,
	ACTION_ELSE,
	ACTION_END_IF,
};

/* In place of a conversion's letter: any integer, but no pointer. */
#define CONVERT_COUNT '*'

struct operand {
	struct node *node;
	char conversion; /* or 0, for any value */
};

struct action {
	enum action_kind kind;
	const char *at;
	u32 output;
	VEC(struct operand) fields;
	struct node *value; /* the status, the expression, or the call that aggregates */
};

struct body {
	struct script *script;
	const char *at;
	struct node *predicate;
	VEC(struct action) actions;
	const struct node *needs_return; /* the first retval or duration */
	bool predicate_needs_return;
	bool uses_errno, branches, exits;
	bool is_whole; /* a fault drops all of it, and not just the action */
};

static inline bool action_records(const struct action *action)
{
	return action->kind < ACTION_AGGREGATE;
}

static inline bool body_records(const struct body *body)
{
	vec_for_each(action, &body->actions) {
		if (action_records(action))
			return true;
	}
	return !body->actions.count;
}

struct clause {
	/* Where the clause runs: with a body, a bare function has been narrowed to one point. */
	struct specs specs;
	struct body *body; /* NULL if it has no predicate and no action */
	bool is_root; /* its functions open a graph, where its predicate holds */
	bool handles_errors; /* it names ERROR, which is not among its specs */
};

/* From #pragma D option. A number is 0 unless it was given. */
struct script_options {
	bool quiet;
	u64 string_size, table_size, variables_size, ring_size, frames, user_frames;
};

/* What the first use of an aggregation says of it. */
struct aggregation {
	u32 output;
	const char *at;
	size_t nr_keys;
	bool is_fed;
};

/* All zeroes is an empty one. */
struct script {
	struct macros macros;
	u32 target; /* the caller's to set before any check, if it is used */

	VEC(struct clause *) clauses;
	VEC(struct node *) declarations;
	VEC(struct output) outputs; /* all uses of one aggregation share a number */
	struct script_options options;
	u32 flags; /* FBTRACE_SCRIPT_* */
	bool takes_snapshots, handles_errors, gives_orders, follows_mounts;
	bool has_two_homes; /* some clauses run in the kernel, and others in processes */
	const char *uses_target, *uses_kernel; /* where it first does */

	struct map aggregations; /* by name */
	struct map type_names, own_names; /* which the parser has seen declared or assigned */
	struct scope *scope; /* what the checks have found those to mean */
	VEC(struct script_text *) inputs; /* for messages */
	VEC(struct node *) nodes; /* to free */
	size_t nr_actions;
};

/* The one that @at points into. */
static inline const struct script_text *script_input(const struct script *script, const char *at)
{
	const struct script_text *input = NULL;

	vec_for_each(each, &script->inputs) {
		input = *each;
		if ((size_t)at - (size_t)input->text <= strlen(input->text))
			break;
	}
	return input;
}

#endif
