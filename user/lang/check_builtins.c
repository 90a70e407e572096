// SPDX-License-Identifier: GPL-2.0
/* The values that every clause has by name. */
#include <fbtrace/field.h>

#include "lang/checker.h"
#include "lang/words.h"
#include "trace/errnos.h"
#include "trace/probe.h"

/* At a function, these yield to a parameter of their name. */
#define YIELDING "ppid gid cgroup errno curtask"
/* D has none of these, so its scripts may have variables that are so called. */
#define NOT_RESERVED "comm duration retval cgroup curtask"

#define KERNELS_OWN "curthread curtask vtimestamp stackdepth errno"

struct builtin {
	const char *name;
	const struct expr *(*check)(struct checker *checker, const struct node *node,
				    const struct builtin *builtin);
	int which;
	u8 size;
	bool is_signed;
};

static const struct expr *variable(struct checker *checker, const struct node *node,
				   const struct builtin *builtin)
{
	if (builtin->which == FBTRACE_VARIABLE_TASK_TIME)
		checker->script->flags |= FBTRACE_SCRIPT_TASK_TIME | FBTRACE_SCRIPT_VARIABLES;
	return new_expr(checker,
			(struct expr){ EXPR_VARIABLE,
				       INTEGER_TYPE(builtin->size, builtin->is_signed),
				       .op = builtin->which,
				       .code_flags = builtin->which == FBTRACE_VARIABLE_CALLER ?
							     FBTRACE_FIELD_CODE :
							     0 });
}

static bool is_at_return(const struct checker *checker)
{
	return checker->point == FBTRACE_RETURN && !checker->handles_errors;
}

static const struct expr *of_return(struct checker *checker, const struct node *node,
				    const struct builtin *builtin)
{
	if (!is_at_return(checker))
		return reject(checker, node->at, "%s is known only at a return", node->text);
	return builtin->size ? variable(checker, node, builtin) : check_result(checker, node);
}

static const struct expr *error_number(struct checker *checker, const struct node *node,
				       const struct builtin *builtin)
{
	const struct expr *none = constant(checker, INT_TYPE, 0), *negated;

	if (!is_at_return(checker))
		return none;
	negated = calculate(checker, '-', constant(checker, UNSIGNED_LONG_TYPE, 0),
			    raw_result(checker), NULL);
	return choose(checker,
		      calculate(checker, TOKEN_LESS_EQUAL, negated,
				constant(checker, INT_TYPE, MAX_ERRNO), NULL),
		      convert(checker, negated, INT_TYPE), none);
}

static const struct expr *task(struct checker *checker, const struct node *node,
			       const struct builtin *builtin)
{
	struct lookup lookup = { "task_struct", BTF_KIND_STRUCT, checker->target };
	const struct meaning *meaning = find_meaning(checker, &lookup, node->at);
	struct ctype type = meaning ? meaning->type : VOID_TYPE;

	type.pointers++;
	return convert(checker, variable(checker, node, builtin), type);
}

enum {
	PROBE_PROVIDER = FBTRACE_NAMES,
	PROBE_NAME,
};

/* A function's names come as it fires, so that all those of a glob can share their code. */
static const struct expr *name(struct checker *checker, const struct node *node,
			       const struct builtin *builtin)
{
	const struct target *target = checker->target;
	enum fbtrace_provider provider = checker->handles_errors ? FBTRACE_PROVIDER_TIMER :
								   target->provider;
	const char *symbol = checker->handles_errors ? "ERROR" : target->name;

	if (builtin->which == PROBE_PROVIDER)
		return literal(checker, provider_name(provider, symbol));
	if (builtin->which == PROBE_NAME)
		return literal(checker, provider_has_points(provider) ? name_in_group(symbol) :
					target->is_instruction	      ? "instruction" :
									point_name(checker->point));
	if (builtin->which == FBTRACE_NAME_TASK || provider_has_code(provider) ||
	    provider_is_user(provider))
		return new_expr(checker,
				(struct expr){ EXPR_NAME, STRING_TYPE, .op = builtin->which });
	if (provider == FBTRACE_PROVIDER_TIMER)
		return literal(checker, "");
	if (builtin->which == FBTRACE_NAME_FUNCTION)
		return literal(checker, name_in_group(symbol));
	if (name_in_group(symbol) == symbol)
		return literal(checker, KERNEL_NAME);
	return to_string(checker, literal(checker, symbol), strcspn(symbol, ":"));
}

static const struct builtin builtins[] = {
	{ "pid", variable, FBTRACE_VARIABLE_PID, 4, true },
	{ "tid", variable, FBTRACE_VARIABLE_TID, 4, true },
	{ "ppid", variable, FBTRACE_VARIABLE_PPID, 4, true },
	{ "uid", variable, FBTRACE_VARIABLE_UID, 4 },
	{ "gid", variable, FBTRACE_VARIABLE_GID, 4 },
	{ "cpu", variable, FBTRACE_VARIABLE_CPU, 4, true },
	{ "cgroup", variable, FBTRACE_VARIABLE_CGROUP, 8 },
	{ "timestamp", variable, FBTRACE_VARIABLE_TIMESTAMP, 8 },
	{ "walltimestamp", variable, FBTRACE_VARIABLE_WALL_TIME, 8, true },
	{ "vtimestamp", variable, FBTRACE_VARIABLE_TASK_TIME, 8 },
	{ "caller", variable, FBTRACE_VARIABLE_CALLER, 8 },
	{ "stackdepth", variable, FBTRACE_VARIABLE_STACK_DEPTH, 4 },
	{ "curthread", task, FBTRACE_VARIABLE_TASK, 8 },
	{ "curtask", task, FBTRACE_VARIABLE_TASK, 8 },
	{ "duration", of_return, FBTRACE_VARIABLE_DURATION, 8, true },
	{ "retval", of_return },
	{ "errno", error_number },
	{ "execname", name, FBTRACE_NAME_TASK },
	{ "comm", name, FBTRACE_NAME_TASK },
	{ "probeprov", name, PROBE_PROVIDER },
	{ "probemod", name, FBTRACE_NAME_MODULE },
	{ "probefunc", name, FBTRACE_NAME_FUNCTION },
	{ "probename", name, PROBE_NAME },
};

static const struct builtin *find_builtin(const char *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(builtins); i++) {
		if (!strcmp(text, builtins[i].name))
			return &builtins[i];
	}
	return NULL;
}

const struct expr *check_builtin(struct checker *checker, const struct node *node)
{
	const struct builtin *builtin = find_builtin(node->text);

	if (builtin && find_parameter(checker, node->text)) {
		if (provider_has_code(checker->target->provider) && is_one_of(node->text, YIELDING))
			return NULL;
		warn_once(checker, node,
			  "%s is the built-in value; for the argument of %s, write args.%s",
			  node->text, checker->target->name, node->text);
	}
	if (builtin && provider_is_user(checker->target->provider) &&
	    is_one_of(node->text, KERNELS_OWN))
		return reject(checker, node->at,
			      "only the kernel knows %s, and this clause runs in a process",
			      node->text);
	return builtin ? builtin->check(checker, node, builtin) : NULL;
}

bool is_reserved_name(const char *text)
{
	return (find_builtin(text) && !is_one_of(text, NOT_RESERVED)) || is_argument_word(text) ||
	       !strcmp(text, "NULL");
}

void suggest_builtins(struct suggestions *near)
{
	for (size_t i = 0; i < ARRAY_SIZE(builtins); i++)
		suggest_consider(near, builtins[i].name);
}
