/* SPDX-License-Identifier: GPL-2.0 */
/* The state of a check, and the rules that check.c applies as it walks the tree. */
#ifndef LANG_CHECKER_H
#define LANG_CHECKER_H

#include "lang/lookup.h"
#include "lang/typed.h"

/* Set the first part and zero the rest. After an error it runs on harmlessly. */
struct checker {
	struct check_memory *memory;
	const struct target *target;
	enum fbtrace_point point;
	bool is_bare; /* the clause names no point, so numbered arguments are the entry's */
	bool only_predicate;
	bool explain, warn;

	struct typed_body *typed;
	bool failed;
};

struct expr *new_expr(struct checker *checker, struct expr expr);
const struct expr *constant(struct checker *checker, struct ctype type, u64 number);
/* Returns a constant, to go on with. */
PRINTF(3)
const struct expr *reject(struct checker *checker, const char *at, const char *format, ...);
PRINTF(3) void warn_once(struct checker *checker, const struct node *node, const char *format, ...);

/* check_names.c */
const struct expr *check_name(struct checker *checker, const struct node *node);
/* Says why if it finds none. */
const struct meaning *find_meaning(struct checker *checker, struct lookup *lookup, const char *at);

/* check_access.c */
/* Finds the definition of a struct that BTF only declares here. */
struct ctype complete_type(struct checker *checker, struct ctype declared, const char *at);
const struct expr *check_member(struct checker *checker, const struct expr *place,
				const struct node *node);
const struct expr *element_by_value(struct checker *checker, struct expr array,
				    const struct expr *index, const char *at);
const struct expr *dereference(struct checker *checker, const struct expr *pointer, const char *at);
const struct expr *address_of(struct checker *checker, const struct expr *place);
const struct expr *value_of(struct checker *checker, const struct expr *expr, const char *at);

/* check_arithmetic.c: these take scalars, and @op is a token. */
const struct expr *convert(struct checker *checker, const struct expr *expr, struct ctype type);
const struct expr *calculate(struct checker *checker, int op, const struct expr *left,
			     const struct expr *right, const char *at);
const struct expr *choose(struct checker *checker, const struct expr *test, const struct expr *yes,
			  const struct expr *no);

/* check_strings.c */
bool is_text(const struct expr *value);
/* Takes a string, or a scalar as its address. A @length of 0 is none. */
const struct expr *to_string(struct checker *checker, const struct expr *value, u64 length);
const struct expr *compare_strings(struct checker *checker, const struct node *node,
				   const struct expr *left, const struct expr *right);

static inline bool is_string(const struct expr *expr)
{
	return ctype_is(expr->type, CTYPE_STRING);
}

#endif
