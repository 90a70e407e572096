// SPDX-License-Identifier: GPL-2.0
/* D's subroutines. */
#include <stdint.h>
#include <sys/socket.h>

#include "lang/checker.h"
#include "lang/words.h"
#include "trace/outputs.h"
#include "trace/probe.h"

#define DESTRUCTIVE "system raise stop panic chill breakpoint copyout copyoutstr freopen ftruncate"
#define SPECULATIVE "speculation speculate commit discard"
#define OTHER_FUNCTIONS "jstack ufunc usym umod uaddr link_ntop getmajor getminor mutex_owned pcap"

/*
 * The operands are a letter each: s for a string, i for an integer, and p for a pointer or an
 * integer. Those after a bar may be left out, for @otherwise.
 */
static const struct subroutine { /* NOLINT(clang-analyzer-optin.performance.Padding) */
	const char *name;
	enum fbtrace_subroutine number;
	const char *operands;
	struct ctype type;
	s32 otherwise;
} subroutines[] = {
#define INTEGER(size, is_signed)                  \
	{                                         \
		CTYPE_INTEGER, 0, is_signed, size \
	}
	{ "strlen", FBTRACE_CALL_STRLEN, "s", INTEGER(8, false) },
	{ "strjoin", FBTRACE_CALL_STRJOIN, "ss", { CTYPE_STRING } },
	{ "substr", FBTRACE_CALL_SUBSTR, "si|i", { CTYPE_STRING }, INT32_MAX },
	{ "index", FBTRACE_CALL_INDEX, "ss|i", INTEGER(4, true) },
	{ "rindex", FBTRACE_CALL_RINDEX, "ss|i", INTEGER(4, true), INT32_MAX },
	{ "strchr", FBTRACE_CALL_STRCHR, "si", { CTYPE_STRING } },
	{ "strrchr", FBTRACE_CALL_STRRCHR, "si", { CTYPE_STRING } },
	{ "strstr", FBTRACE_CALL_STRSTR, "ss", { CTYPE_STRING } },
	{ "strtok", FBTRACE_CALL_STRTOK, "ss", { CTYPE_STRING } },
	{ "basename", FBTRACE_CALL_BASENAME, "s", { CTYPE_STRING } },
	{ "dirname", FBTRACE_CALL_DIRNAME, "s", { CTYPE_STRING } },
	{ "cleanpath", FBTRACE_CALL_CLEANPATH, "s", { CTYPE_STRING } },
	{ "toupper", FBTRACE_CALL_TOUPPER, "s", { CTYPE_STRING } },
	{ "tolower", FBTRACE_CALL_TOLOWER, "s", { CTYPE_STRING } },
	{ "lltostr", FBTRACE_CALL_LLTOSTR, "i|i", { CTYPE_STRING }, 10 },
	{ "inet_ntop", FBTRACE_CALL_INET_NTOP, "ip", { CTYPE_STRING } },
	{ "inet_ntoa", FBTRACE_CALL_INET_NTOP, "p", { CTYPE_STRING }, AF_INET },
	{ "inet_ntoa6", FBTRACE_CALL_INET_NTOP, "p", { CTYPE_STRING }, AF_INET6 },
	{ "alloca", FBTRACE_CALL_ALLOCA, "i", { CTYPE_VOID, 1 } },
	{ "copyin", FBTRACE_CALL_COPYIN, "pi", { CTYPE_VOID, 1 } },
	{ "rand", FBTRACE_CALL_RAND, "", INTEGER(4, true) },
	{ "progenyof", FBTRACE_CALL_PROGENYOF, "i", INTEGER(4, true) },
	{ "htons", FBTRACE_CALL_SWAP, "i", INTEGER(2, false) },
	{ "ntohs", FBTRACE_CALL_SWAP, "i", INTEGER(2, false) },
	{ "htonl", FBTRACE_CALL_SWAP, "i", INTEGER(4, false) },
	{ "ntohl", FBTRACE_CALL_SWAP, "i", INTEGER(4, false) },
	{ "htonll", FBTRACE_CALL_SWAP, "i", INTEGER(8, false) },
	{ "ntohll", FBTRACE_CALL_SWAP, "i", INTEGER(8, false) },
};

const struct expr *call(struct checker *checker, enum fbtrace_subroutine subroutine,
			struct ctype type, const struct expr *first, const struct expr *second)
{
	checker->script->flags |= FBTRACE_SCRIPT_SCRATCH;
	return new_expr(checker, (struct expr){ EXPR_CALL, type, .op = subroutine,
						.operands = { first, second },
						.is_writable = type.pointers });
}

bool has_operands(struct checker *checker, const struct node *node, size_t least, size_t most)
{
	size_t count = node->list.count, wanted = count < least ? least : most;

	if (count < least || count > most)
		reject(checker, node->at, "%s() takes %s%zu value%s", node->text,
		       least == most ? "" :
		       count < least ? "at least " :
				       "at most ",
		       wanted, plural(wanted));
	return !checker->failed;
}

static const struct expr *check_operand(struct checker *checker, const struct node *node,
					char letter)
{
	if (letter == 's')
		return need_string(checker, check_value(checker, node), node->at);
	return letter == 'i' ? check_integer(checker, node) : check_scalar(checker, node);
}

static const struct expr *check_subroutine(struct checker *checker, const struct node *node,
					   const struct subroutine *subroutine)
{
	const char *letters = subroutine->operands;
	size_t least = strcspn(letters, "|"), most = strlen(letters) - !!letters[least];
	struct expr *result =
		(struct expr *)call(checker, subroutine->number, subroutine->type, NULL, NULL);
	const struct expr *otherwise = constant(checker, INT_TYPE, subroutine->otherwise);
	const struct expr **next = result->operands;

	if (!has_operands(checker, node, least, most))
		return otherwise;
	if (starts_with(node->text, "inet_ntoa"))
		*next++ = otherwise;
	for (size_t i = 0; i < most; i++)
		*next++ = i < node->list.count ? check_operand(checker, node->list.items[i],
							       letters[i + (i >= least)]) :
						 otherwise;
	if (subroutine->number == FBTRACE_CALL_SWAP)
		*next = constant(checker, INT_TYPE, subroutine->type.size);
	return result;
}

static const struct expr *check_str(struct checker *checker, const struct node *node)
{
	const struct expr *value, *length;

	if (!has_operands(checker, node, 1, 2))
		return constant(checker, INT_TYPE, 0);
	value = check_value(checker, node->list.items[0]);
	if (node->list.count == 1)
		return to_string(checker, value, 0);
	length = check_integer(checker, node->list.items[1]);
	if (length->kind == EXPR_CONSTANT && length->number)
		return to_string(checker, value,
				 check_constant(checker, node->list.items[1], "the length", 0,
						FBTRACE_MAX_STRING));
	return new_expr(checker,
			(struct expr){ EXPR_STRING_AT, STRING_TYPE,
				       .operands = { is_string(value) ?
							     string_address(checker, value) :
							     value,
						     length } });
}

/* bcopy(from, to, size), and copyinto(from, size, to). */
static const struct expr *check_copy(struct checker *checker, const struct node *node)
{
	bool is_bcopy = *node->text == 'b';
	struct expr to = { EXPR_MEMORY };
	const struct expr *from, *size;

	if (!has_operands(checker, node, 3, 3))
		return constant(checker, INT_TYPE, 0);
	checker->script->flags |= FBTRACE_SCRIPT_SCRATCH;
	from = check_value(checker, node->list.items[0]);
	to.operands[0] = check_scalar(checker, node->list.items[is_bcopy ? 1 : 2]);
	size = check_integer(checker, node->list.items[is_bcopy ? 2 : 1]);
	return new_expr(
		checker,
		(struct expr){ EXPR_COPY, VOID_TYPE,
			       .operands = { new_expr(checker, to),
					     is_string(from) ? string_address(checker, from) : from,
					     size } });
}

static enum fbtrace_pointee pointee_of(struct ctype type)
{
	const char *tag = type.pointers == 1 && !type.shape ? ctype_tag(type) : "";

	return !strcmp(tag, "file")   ? FBTRACE_POINTEE_FILE :
	       !strcmp(tag, "path")   ? FBTRACE_POINTEE_PATH :
	       !strcmp(tag, "dentry") ? FBTRACE_POINTEE_DENTRY :
					FBTRACE_POINTEE_NONE;
}

static const struct expr *check_path(struct checker *checker, const struct node *node)
{
	const struct expr *value;

	if (!has_operands(checker, node, 1, 1))
		return constant(checker, INT_TYPE, 0);
	value = check_place(checker, node->list.items[0]);
	value = ctype_is(value->type, CTYPE_STRUCT) ?
			address_of(checker, value, node->at) :
			read_place(checker, value, node->list.items[0]);
	if (!pointee_of(value->type))
		return reject(
			checker, node->list.items[0]->at,
			"%s() takes a struct file, path or dentry; cast a number, as in (struct file *)arg0",
			node->text);
	checker->script->follows_mounts = true;
	return call(checker, FBTRACE_CALL_PATH, STRING_TYPE, value,
		    constant(checker, INT_TYPE, pointee_of(value->type)));
}

static const struct expr *check_join(struct checker *checker, const struct node *node)
{
	bool is_ia32 = starts_with(checker->target->name, IA32_GROUP ":");
	const struct expr *list, *separator;
	struct expr *joined;

	if (!has_operands(checker, node, 1, 2))
		return constant(checker, INT_TYPE, 0);
	list = check_scalar(checker, node->list.items[0]);
	if (list->type.pointers == 1 && list->type.base != CTYPE_VOID)
		return reject(checker, node->list.items[0]->at,
			      "join() takes an array of strings that ends in NULL, such as argv");
	separator = node->list.count > 1 ? check_operand(checker, node->list.items[1], 's') :
					   literal(checker, " ");
	joined = (struct expr *)call(checker, FBTRACE_CALL_JOIN, STRING_TYPE, separator, list);
	joined->operands[2] = constant(checker, INT_TYPE, is_ia32 ? sizeof(u32) : sizeof(u64));
	return joined;
}

static const struct expr *unknown_function(struct checker *checker, const struct node *node)
{
	static const char *const others[] = { "trace",	  "printf",    "printa",   "stack",
					      "ustack",	  "exit",      "snapshot", "str",
					      "stringof", "copyinstr", "print",	   "path",
					      "join" };
	struct suggestions near = { .typed = node->text };
	const char *name = node->text;
	struct text hint = {};

	if (is_one_of(name, DESTRUCTIVE))
		reject(checker, node->at, "%s() is a destructive action, and fbtrace has none",
		       name);
	if (is_one_of(name, SPECULATIVE))
		reject(checker, node->at,
		       "speculation, and so %s(), is not supported; see --slower-than and --flight",
		       name);
	if (is_one_of(name, OTHER_FUNCTIONS))
		reject(checker, node->at, "%s() is not supported", name);
	if (is_one_of(name, "stack ustack func sym mod"))
		reject(checker, node->at, "%s() can only be an action or an aggregation's key",
		       name);
	if (is_one_of(name, ACTION_NAMES))
		reject(checker, node->at, "%s() is an action, and has no value", name);
	for (enum fbtrace_aggregation function = 0; aggregation_name(function); function++) {
		if (!strcmp(name, aggregation_name(function)))
			reject(checker, node->at,
			       "%s() belongs to an aggregation, as in @ = %s(...)", name, name);
	}
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		suggest_consider(&near, others[i]);
	for (size_t i = 0; i < ARRAY_SIZE(subroutines); i++)
		suggest_consider(&near, subroutines[i].name);
	reject(checker, node->at, "there is no function '%.60s'%s", name,
	       did_you_mean(&hint, &near));
	text_free(&hint);
	return constant(checker, INT_TYPE, 0);
}

const struct expr *check_call(struct checker *checker, const struct node *node)
{
	if (provider_is_user(checker->target->provider) &&
	    is_one_of(node->text, "path d_path progenyof"))
		return reject(checker, node->at,
			      "%s() needs the kernel, and this clause runs in a process",
			      node->text);
	for (size_t i = 0; i < ARRAY_SIZE(subroutines); i++) {
		if (!strcmp(node->text, subroutines[i].name))
			return check_subroutine(checker, node, &subroutines[i]);
	}
	if (is_one_of(node->text, "path d_path"))
		return check_path(checker, node);
	if (!strcmp(node->text, "join"))
		return check_join(checker, node);
	if (is_one_of(node->text, "str stringof copyinstr"))
		return check_str(checker, node);
	return is_one_of(node->text, "bcopy copyinto") ? check_copy(checker, node) :
							 unknown_function(checker, node);
}
