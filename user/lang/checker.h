/* SPDX-License-Identifier: GPL-2.0 */
/* The state of a check, and the rules that check.c applies as it walks the tree. */
#ifndef LANG_CHECKER_H
#define LANG_CHECKER_H

#include "lang/lookup.h"
#include "lang/typed.h"

/* The kinds of fault, as ERROR has them. */
enum {
	DTRACE_BAD_ADDRESS = 1,
	DTRACE_BAD_OPERAND = 3,
	DTRACE_DIVISION,
	DTRACE_NO_SCRATCH,
	DTRACE_BAD_INDEX = 11,
};

/* The values of an inline's keys, while its own is checked. */
struct binding {
	const struct node *declaration;
	const struct expr *values[FBTRACE_MAX_KEYS];
};

/* Set the first part and zero the rest. After an error it runs on harmlessly. */
struct checker {
	struct check_memory *memory;
	const struct target *target;
	enum fbtrace_point point;
	bool is_bare; /* the clause names no point, so numbered arguments are the entry's */
	bool only_predicate;
	bool explain, warn;
	bool handles_errors; /* the clause runs as ERROR, within the target's program */
	unsigned int string_size;

	struct typed_body *typed;
	struct script *script;
	const struct binding *binding;
	unsigned int depth;
	bool is_declaring;
	bool failed;
};

static inline const struct constants *constants_of(const struct checker *checker)
{
	struct world *world = checker->target->world;

	return world && world->constants ? world->constants(world) : NULL;
}

struct expr *new_expr(struct checker *checker, struct expr expr);
const struct expr *constant(struct checker *checker, struct ctype type, u64 number);
/* Returns a constant, to go on with. */
PRINTF(3)
const struct expr *reject(struct checker *checker, const char *at, const char *format, ...);
PRINTF(3) void warn_once(struct checker *checker, const struct node *node, const char *format, ...);

/* check_expression.c. The first may give a place of any type, and each of the rest less. */
const struct expr *check_place(struct checker *checker, const struct node *node);
const struct expr *check_effect(struct checker *checker, const struct node *node);
const struct expr *check_value(struct checker *checker, const struct node *node);
const struct expr *check_scalar(struct checker *checker, const struct node *node);
const struct expr *check_integer(struct checker *checker, const struct node *node);
s64 check_constant(struct checker *checker, const struct node *node, const char *what, s64 min,
		   s64 max);
/* The value of what check_place gave for @node. */
const struct expr *read_place(struct checker *checker, const struct expr *place,
			      const struct node *node);
const struct expr *reject_binary(struct checker *checker, const char *at);

/* check_names.c */
const struct expr *check_name(struct checker *checker, const struct node *node);
const struct expr *check_kernel_name(struct checker *checker, const struct node *node);
/* Says why if it finds none. */
const struct meaning *find_meaning(struct checker *checker, struct lookup *lookup, const char *at);

/* check_builtins.c. The first returns NULL if the name is none. */
const struct expr *check_builtin(struct checker *checker, const struct node *node);
/* Is it one of D's own, which no variable may take? */
bool is_reserved_name(const char *name);
void suggest_builtins(struct suggestions *near);

/* check_arguments.c. The first returns NULL if the name is no argument, word or register. */
const struct expr *check_argument(struct checker *checker, const struct node *node);
const struct expr *check_numbered(struct checker *checker, const struct node *node);
const struct expr *check_result(struct checker *checker, const struct node *node);
/* As a long, whatever the prototype. */
const struct expr *raw_result(struct checker *checker);
const struct member *find_parameter(const struct checker *checker, const char *name);
bool is_argument_word(const char *name);

/* check_access.c */
/* Finds the definition of a struct that is only declared here. */
struct ctype complete_type(struct checker *checker, struct ctype declared, const char *at);
/* Says why if it finds none. */
bool find_member(struct checker *checker, struct ctype owner, const struct node *node,
		 struct field *field);
const struct expr *check_member(struct checker *checker, const struct expr *place,
				const struct node *node);
const struct expr *check_element(struct checker *checker, const struct expr *base,
				 const struct node *node);
const struct expr *dereference(struct checker *checker, const struct expr *pointer, const char *at);
const struct expr *address_of(struct checker *checker, const struct expr *place, const char *at);
const struct expr *promote_bitfield(struct checker *checker, const struct expr *expr, u32 bits);
const struct expr *value_of(struct checker *checker, const struct expr *expr, const char *at);

/* check_shown.c. Both give an output the type by which a field is shown. */
/* Returns @value, which was read from @place, or one like it. Either may be of any kind. */
const struct expr *name_field(struct checker *checker, const struct action *action, size_t index,
			      const struct expr *place, const struct expr *value);
void describe_struct(struct checker *checker, const struct action *action,
		     const struct expr *place);

/* check_types.c */
struct ctype check_type(struct checker *checker, const struct node *node);
/* The same, for one that something is to have, and so needs a size. */
struct ctype check_whole_type(struct checker *checker, const struct node *node);
struct entity *declare(struct checker *checker, enum storage storage, const struct node *node);

/* check_variables.c */
void check_declaration(struct checker *checker, const struct node *node);
/* Takes a name, or a name with keys. Returns NULL if it is not the script's own. */
const struct expr *check_own_name(struct checker *checker, const struct node *node);
const struct expr *check_assignment(struct checker *checker, const struct node *node);

/* check_aggregations.c */
void check_aggregation(struct checker *checker, struct typed_action *typed);
void check_printa(struct checker *checker, const struct action *action);

/* check_calls.c */
const struct expr *check_call(struct checker *checker, const struct node *node);
const struct expr *call(struct checker *checker, enum fbtrace_subroutine subroutine,
			struct ctype type, const struct expr *first, const struct expr *second);
bool has_operands(struct checker *checker, const struct node *call, size_t least, size_t most);

/* check_arithmetic.c: these take scalars, and @op is a token. */
const struct expr *convert(struct checker *checker, const struct expr *expr, struct ctype type);
const struct expr *calculate(struct checker *checker, int op, const struct expr *left,
			     const struct expr *right, const char *at);
const struct expr *choose(struct checker *checker, const struct expr *test, const struct expr *yes,
			  const struct expr *no);

/* check_strings.c */
bool is_text(const struct expr *value);
bool is_null(const struct expr *value);
const struct expr *literal(struct checker *checker, const char *text);
/* Takes a string, or a scalar as its address. A @length of 0 is none. */
const struct expr *to_string(struct checker *checker, const struct expr *value, u64 length);
/* Takes only what is text, or NULL. */
const struct expr *need_string(struct checker *checker, const struct expr *value, const char *at);
const struct expr *string_address(struct checker *checker, const struct expr *string);
const struct expr *compare_strings(struct checker *checker, const struct node *node,
				   const struct expr *left, const struct expr *right);

#endif
