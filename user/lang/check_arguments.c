// SPDX-License-Identifier: GPL-2.0
/* A probe's arguments, registers and result. */
#include <fbtrace/ring.h>

#include "lang/checker.h"
#include "trace/errnos.h"
#include "trace/probe.h"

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
						.code_flags = which == FBTRACE_VARIABLE_IP ?
								      FBTRACE_FIELD_CODE :
								      0 });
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

	if (prototype)
		return words(checker, EXPR_RESULT, type_of(checker, prototype->result), 0);
	return untyped_result(checker);
}

const struct expr *raw_result(struct checker *checker)
{
	const struct expr *value = result(checker);

	return ctype_is_scalar(value->type) ? convert(checker, value, LONG_TYPE) :
					      words(checker, EXPR_RESULT, LONG_TYPE, 0);
}

const struct expr *check_result(struct checker *checker, const struct node *node)
{
	const struct expr *value = result(checker);

	if (ctype_is(value->type, CTYPE_VOID))
		return reject(checker, node->at, "%s returns nothing", checker->target->name);
	return value;
}

const struct member *find_parameter(const struct checker *checker, const char *name)
{
	if (!checker->target->prototype || checker->handles_errors)
		return NULL;
	vec_for_each(parameter, &checker->target->prototype->members) {
		if (!strcmp(parameter->name, name))
			return parameter;
	}
	return NULL;
}

static const struct expr *check_parameter(struct checker *checker, const struct node *node,
					  const struct member *parameter)
{
	if (parameter->bit_offset == NOT_RECORDED)
		return reject(
			checker, node->at,
			"the argument %s of %s is in a floating-point register, or past the %d words in reach",
			parameter->name, checker->target->name, FBTRACE_MAX_ARG_WORDS);
	return new_expr(checker, (struct expr){ EXPR_ARGUMENTS, type_of(checker, parameter->type),
						.bit_offset = parameter->bit_offset,
						.name = parameter->name });
}

/* In a clause that says :return, the numbers are DTrace's. */
static bool numbers_the_return(const struct checker *checker)
{
	return checker->point == FBTRACE_RETURN && !checker->is_bare;
}

static const struct expr *numbered_at_return(struct checker *checker, const struct node *node,
					     u64 number)
{
	if (number > 1)
		return reject(
			checker, node->at,
			"at a return, argument 0 is the offset and 1 the value; use the entry's arguments by name");
	if (!number && checker->target->provider != FBTRACE_PROVIDER_SYSCALL)
		return variable(checker, FBTRACE_VARIABLE_OFFSET, LONG_TYPE);
	if (node->kind == NODE_NUMBERED_ARGUMENT)
		return check_result(checker, node);
	return raw_result(checker);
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

/* ERROR has the kind of fault in arg4, as DTrace numbers them, and any address in arg5. */
static const struct expr *fault_word(struct checker *checker, u64 number)
{
	static const u8 codes[FBTRACE_FAULTS] = {
		[FBTRACE_FAULT_ADDRESS] = DTRACE_BAD_ADDRESS,
		[FBTRACE_FAULT_OPERAND] = DTRACE_BAD_OPERAND,
		[FBTRACE_FAULT_DIVISION] = DTRACE_DIVISION,
		[FBTRACE_FAULT_NO_SCRATCH] = DTRACE_NO_SCRATCH,
		[FBTRACE_FAULT_BOUNDS] = DTRACE_BAD_INDEX,
	};
	const struct expr *fault =
		new_expr(checker, (struct expr){ EXPR_FAULT, LONG_TYPE, .op = number == 5 });
	const struct expr *code = constant(checker, LONG_TYPE, 0);

	for (size_t i = 0; number == 4 && i < ARRAY_SIZE(codes); i++) {
		if (codes[i])
			code = choose(checker,
				      calculate(checker, TOKEN_EQUAL, fault,
						constant(checker, LONG_TYPE, i), NULL),
				      constant(checker, LONG_TYPE, codes[i]), code);
	}
	return number == 5 ? fault : code;
}

static const struct expr *check_word(struct checker *checker, const struct node *node, u64 number)
{
	if (checker->handles_errors)
		return fault_word(checker, number);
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

const struct expr *check_numbered(struct checker *checker, const struct node *node)
{
	const struct type *prototype = checker->target->prototype;

	if (checker->handles_errors)
		return reject(checker, node->at, "ERROR has only arg4 and arg5");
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

bool is_argument_word(const char *name)
{
	return !strncmp(name, "arg", 3) && name[3] && !name[3 + strspn(name + 3, "0123456789")];
}

const struct expr *check_argument(struct checker *checker, const struct node *node)
{
	const struct member *parameter = find_parameter(checker, node->text);
	u64 number;

	if (node->kind == NODE_NAME && is_argument_word(node->text)) {
		number = strtoull(node->text + strlen("arg"), NULL, 10);
		if (parameter && parameter->bit_offset != number * 64)
			warn_once(checker, node,
				  "%s is the built-in value; for the argument of %s, write args.%s",
				  node->text, checker->target->name, node->text);
		return check_word(checker, node, number);
	}
	if (node->kind == NODE_NAME && checker->target->is_instruction)
		return check_register(checker, node->text);
	return parameter ? check_parameter(checker, node, parameter) : NULL;
}
