// SPDX-License-Identifier: GPL-2.0
/* What names mean: built-in values first, then arguments, then constants. */
#include <fbtrace/ring.h>

#include "lang/checker.h"
#include "lang/words.h"
#include "trace/errnos.h"
#include "trace/probe.h"

#define MAX_NAMED_ERRNO 600

#define OTHER_VARIABLES                                                                             \
	"curthread curpsinfo curlwpsinfo curcpu ppid gid errno vtimestamp walltimestamp probename " \
	"probeprov stackdepth ustackdepth ucaller uregs regs fds epid ipl cwd root"

static const struct builtin {
	const char *name;
	enum expr_kind kind;
	int which;
	u8 size;
	bool is_signed;
} builtins[] = {
	{ "pid", EXPR_VARIABLE, FBTRACE_VARIABLE_PID, 4, true },
	{ "tid", EXPR_VARIABLE, FBTRACE_VARIABLE_TID, 4, true },
	{ "uid", EXPR_VARIABLE, FBTRACE_VARIABLE_UID, 4, false },
	{ "cpu", EXPR_VARIABLE, FBTRACE_VARIABLE_CPU, 4, true },
	{ "timestamp", EXPR_VARIABLE, FBTRACE_VARIABLE_TIMESTAMP, 8, false },
	{ "caller", EXPR_VARIABLE, FBTRACE_VARIABLE_CALLER, 8, false },
	{ "duration", EXPR_VARIABLE, FBTRACE_VARIABLE_DURATION, 8, true },
	{ "retval", EXPR_VARIABLE, FBTRACE_VARIABLE_RESULT, 8, true },
	{ "execname", EXPR_NAME, FBTRACE_NAME_TASK, 0, false },
	{ "comm", EXPR_NAME, FBTRACE_NAME_TASK, 0, false },
	{ "probefunc", EXPR_NAME, FBTRACE_NAME_FUNCTION, 0, false },
	{ "probemod", EXPR_NAME, FBTRACE_NAME_MODULE, 0, false },
};

static struct ctype type_of(const struct checker *checker, const struct type *type)
{
	if (type->btf_id || type->kind == TYPE_VOID)
		return ctype_from_btf(checker->target->btf, type->btf_id);
	/* A large result is a pointer that BTF knows nothing of. */
	return type->kind == TYPE_POINTER ? VOID_POINTER_TYPE :
					    (struct ctype){ .base = CTYPE_OPAQUE };
}

static const struct expr *variable(struct checker *checker, enum fbtrace_variable which,
				   struct ctype type)
{
	return new_expr(checker, (struct expr){ EXPR_VARIABLE, type, .op = which,
						.is_code = which == FBTRACE_VARIABLE_CALLER ||
							   which == FBTRACE_VARIABLE_IP });
}

static const struct expr *words(struct checker *checker, enum expr_kind kind, struct ctype type,
				u64 bit_offset)
{
	return new_expr(checker, (struct expr){ kind, type, .bit_offset = bit_offset });
}

/*
 * With no prototype, a result's width is not known. An int leaves the upper half of
 * its register zero, and what then looks like an int's errno hardly ever is a long.
 */
static const struct expr *untyped_result(struct checker *checker)
{
	const struct expr *raw = words(checker, EXPR_RESULT, LONG_TYPE, 0);
	const struct expr *above =
		calculate(checker, '-', convert(checker, raw, UNSIGNED_LONG_TYPE),
			  constant(checker, UNSIGNED_LONG_TYPE, (u32)-MAX_ERRNO), NULL);

	return choose(checker,
		      calculate(checker, '<', above, constant(checker, INT_TYPE, MAX_ERRNO), NULL),
		      convert(checker, raw, INT_TYPE), raw);
}

static const struct expr *result(struct checker *checker)
{
	const struct type *prototype = checker->target->prototype;

	return prototype ? words(checker, EXPR_RESULT, type_of(checker, prototype->result), 0) :
			   untyped_result(checker);
}

static const struct expr *retval(struct checker *checker, const struct node *node)
{
	const struct expr *value = result(checker);

	if (ctype_is(value->type, CTYPE_VOID))
		return reject(checker, node->at, "%s returns nothing", checker->target->name);
	return value;
}

static const struct member *find_parameter(const struct checker *checker, const char *name)
{
	if (!checker->target->prototype)
		return NULL;
	vec_for_each(parameter, &checker->target->prototype->members) {
		if (!strcmp(parameter->name, name))
			return parameter;
	}
	return NULL;
}

static void warn_of_hidden_parameter(struct checker *checker, const struct node *node)
{
	warn_once(checker, node, "%s is the built-in value; for the argument of %s, write args.%s",
		  node->text, checker->target->name, node->text);
}

static const struct expr *check_builtin(struct checker *checker, const struct node *node,
					const struct builtin *builtin)
{
	if (find_parameter(checker, node->text))
		warn_of_hidden_parameter(checker, node);
	if (builtin->kind == EXPR_NAME)
		return new_expr(checker,
				(struct expr){ EXPR_NAME, STRING_TYPE, .op = builtin->which });
	if (builtin->which >= FBTRACE_VARIABLE_DURATION && checker->point != FBTRACE_RETURN)
		return reject(checker, node->at, "%s is known only at a return", node->text);
	if (builtin->which == FBTRACE_VARIABLE_RESULT)
		return retval(checker, node);
	return variable(checker, builtin->which, INTEGER_TYPE(builtin->size, builtin->is_signed));
}

static const struct expr *check_parameter(struct checker *checker, const struct node *node,
					  const struct member *parameter)
{
	if (parameter->bit_offset == NOT_RECORDED)
		return reject(
			checker, node->at,
			"the argument %s of %s is in a floating-point register, or past the %d words in reach",
			parameter->name, checker->target->name, FBTRACE_MAX_ARG_WORDS);
	return words(checker, EXPR_ARGUMENTS, type_of(checker, parameter->type),
		     parameter->bit_offset);
}

/* In a clause that says :return, the numbers are DTrace's. */
static bool numbers_the_return(const struct checker *checker)
{
	return checker->point == FBTRACE_RETURN && !checker->is_bare;
}

static const struct expr *numbered_at_return(struct checker *checker, const struct node *node,
					     u64 number)
{
	const struct expr *value;

	if (number > 1)
		return reject(
			checker, node->at,
			"at a return, argument 0 is the offset and 1 the value; use the entry's arguments by name");
	if (!number)
		return variable(checker, FBTRACE_VARIABLE_OFFSET, LONG_TYPE);
	if (node->kind == NODE_NUMBERED_ARGUMENT)
		return retval(checker, node);
	value = result(checker);
	return ctype_is_scalar(value->type) ? convert(checker, value, LONG_TYPE) :
					      words(checker, EXPR_RESULT, LONG_TYPE, 0);
}

/* "eax" and "r8d" are the low halves, as an int. */
static bool names_low_half(const char *name, const char *whole)
{
	size_t length = strlen(whole);

	if (whole[1] > '9')
		return *name == 'e' && !strcmp(name + 1, whole + 1);
	return !strncmp(name, whole, length) && !strcmp(name + length, "d");
}

/* Returns NULL if it is no register's name. */
static const struct expr *check_register(struct checker *checker, const char *name)
{
	for (unsigned int i = 0; register_name(i); i++) {
		bool is_half = names_low_half(name, register_name(i));

		if (is_half || !strcmp(name, register_name(i)))
			return words(checker, EXPR_ARGUMENTS, is_half ? INT_TYPE : LONG_TYPE,
				     i * 64ULL);
	}
	if (!strcmp(name, "rip"))
		return variable(checker, FBTRACE_VARIABLE_IP, UNSIGNED_LONG_TYPE);
	return strcmp(name, "rflags") ?
		       NULL :
		       variable(checker, FBTRACE_VARIABLE_FLAGS, UNSIGNED_LONG_TYPE);
}

static const struct expr *check_word(struct checker *checker, const struct node *node, u64 number)
{
	if (numbers_the_return(checker))
		return numbered_at_return(checker, node, number);
	if (checker->target->is_instruction && number >= FBTRACE_MAX_ARGS)
		return reject(checker, node->at,
			      "at an instruction, arg5 is the last; name a register, such as rax");
	if (number >= FBTRACE_MAX_ARG_WORDS)
		return reject(checker, node->at, "the last argument word is arg%d",
			      FBTRACE_MAX_ARG_WORDS - 1);
	return words(checker, EXPR_ARGUMENTS, LONG_TYPE, number * 64);
}

static const struct expr *check_numbered(struct checker *checker, const struct node *node)
{
	const struct type *prototype = checker->target->prototype;

	if (numbers_the_return(checker))
		return numbered_at_return(checker, node, node->number);
	if (!prototype)
		return reject(checker, node->at, "the prototype of %s is not known; use arg%llu",
			      checker->target->name, node->number);
	if (node->number >= prototype->members.count)
		return reject(checker, node->at, "%s has %zu argument%s, counted from 0",
			      checker->target->name, prototype->members.count,
			      plural(prototype->members.count));
	return check_parameter(checker, node, &prototype->members.items[node->number]);
}

static void add_hint(struct text *hint, const struct checker *checker, const struct node *node)
{
	const struct type *prototype = checker->target->prototype;
	struct suggestions near = { .typed = node->text };

	for (size_t i = 0; node->kind == NODE_NAME && i < ARRAY_SIZE(builtins); i++)
		suggest_consider(&near, builtins[i].name);
	for (int number = 1; node->kind == NODE_NAME && number < MAX_NAMED_ERRNO; number++) {
		if (errno_name(-number))
			suggest_consider(&near, errno_name(-number));
	}
	for (size_t i = 0; prototype && i < prototype->members.count; i++)
		suggest_consider(&near, prototype->members.items[i].name);

	if (near.count) {
		did_you_mean(hint, &near);
	} else if (!prototype) {
		text_add(hint, "; its prototype is not known, so use arg0, arg1, ...");
	} else {
		for (size_t i = 0; i < prototype->members.count; i++)
			text_addf(hint, "%s%s", i ? ", " : "; it has ",
				  prototype->members.items[i].name);
	}
}

static const struct expr *unknown_name(struct checker *checker, const struct node *node)
{
	struct text hint = {};
	const struct expr *value;

	if (node->kind == NODE_NAME && is_among(node->text, strlen(node->text), OTHER_VARIABLES))
		return reject(checker, node->at, "the variable %s is not supported", node->text);
	if (node->kind == NODE_NAME && !strcmp(node->text, "kstack"))
		return reject(checker, node->at, "kstack is bpftrace's; use stack()");
	if (node->kind == NODE_NAME && !strcmp(node->text, "args"))
		return reject(checker, node->at, "write args.NAME or args[N], or the name alone");
	if (checker->target->is_instruction)
		return reject(
			checker, node->at,
			"'%.60s' is not known inside %s, where arguments may have moved; name a register, such as rdi or eax",
			node->text, checker->target->name);
	if (checker->explain)
		add_hint(&hint, checker, node);
	value = reject(checker, node->at, "%s has no argument '%.60s'%s", checker->target->name,
		       node->text, text_string(&hint));
	text_free(&hint);
	return value;
}

const struct meaning *find_meaning(struct checker *checker, struct lookup *lookup, const char *at)
{
	const struct meaning *meaning = look_up(&checker->memory->meanings, lookup);
	struct text list = {};

	checker->typed->by_function |= lookup->by_function;
	if (meaning || !lookup->all->list.count)
		return meaning;
	text_add_meanings(&list, lookup);
	if (lookup->nth)
		reject(checker, at, "there is no such type; there are only %s", text_string(&list));
	else
		reject(checker, at, "nothing tells which '%.60s' %s uses: %s; write the %s",
		       lookup->name, checker->target->name, text_string(&list),
		       lookup->kind == KIND_ENUMERATOR ? "value" : "name with its number");
	text_free(&list);
	return NULL;
}

static const struct expr *check_enumerator(struct checker *checker, const struct node *node)
{
	const struct target *target = checker->target;
	struct lookup lookup = { node->text, KIND_ENUMERATOR, target };
	const struct meaning *meaning = find_meaning(checker, &lookup, node->at);

	/* The argument of a glob's other functions is not some constant that shares its name. */
	if (!meaning || (target->by_glob && !strpbrk(node->text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") &&
			 names_some_parameter(target->btf, node->text)))
		return unknown_name(checker, node);
	return constant(checker, meaning->type, meaning->value);
}

static bool is_argument_word(const char *name)
{
	return !strncmp(name, "arg", 3) && name[3] && !name[3 + strspn(name + 3, "0123456789")];
}

const struct expr *check_name(struct checker *checker, const struct node *node)
{
	const struct member *parameter;
	const char *name = node->text;
	const struct expr *value;
	u64 number;

	if (node->kind == NODE_NUMBERED_ARGUMENT)
		return check_numbered(checker, node);
	parameter = find_parameter(checker, name);
	if (node->kind == NODE_NAMED_ARGUMENT)
		return parameter ? check_parameter(checker, node, parameter) :
				   unknown_name(checker, node);

	for (size_t i = 0; i < ARRAY_SIZE(builtins); i++) {
		if (!strcmp(name, builtins[i].name))
			return check_builtin(checker, node, &builtins[i]);
	}
	value = checker->target->is_instruction ? check_register(checker, name) : NULL;
	if (value)
		return value;
	if (is_argument_word(name)) {
		number = strtoull(name + 3, NULL, 10);
		if (parameter && parameter->bit_offset != number * 64)
			warn_of_hidden_parameter(checker, node);
		return check_word(checker, node, number);
	}
	if (parameter)
		return check_parameter(checker, node, parameter);
	if (!strcmp(name, "NULL"))
		return constant(checker, VOID_POINTER_TYPE, 0);
	number = errno_number(name);
	return number ? constant(checker, INT_TYPE, number) : check_enumerator(checker, node);
}
