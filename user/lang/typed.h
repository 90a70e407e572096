/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A clause's body once it has met a function. Every name is resolved, every node has
 * its C type, every conversion is spelled out, and constants are folded. Nothing
 * about it can be wrong any more, short of being too large for the machine.
 */
#ifndef LANG_TYPED_H
#define LANG_TYPED_H

#include "base/map.h"
#include "lang/syntax.h"

enum expr_kind {
	EXPR_CONSTANT, /* @number, extended to 64 bits as the type says */
	EXPR_VARIABLE, /* @op is an enum fbtrace_variable */

	/* Places, at @bit_offset. Only a scalar one is left in a finished tree, and it is read. */
	EXPR_MEMORY, /* from the operand's address */
	EXPR_ARGUMENTS,
	EXPR_RESULT,

	EXPR_CONVERT,
	EXPR_BINARY, /* @op is a token. Both operands have one type, but for a shift's count */
	EXPR_AND, /* these two take truths */
	EXPR_OR,
	EXPR_CHOICE, /* of scalars, or of strings */
	EXPR_SAME, /* takes strings */

	/* Strings. Each ends after @number bytes, unless that is 0. */
	EXPR_LITERAL,
	EXPR_NAME, /* @op is an enum fbtrace_name */
	EXPR_STRING_AT,

	EXPR_STACK, /* @op is the instruction; @number is the depth, or 0 */
};

struct expr {
	enum expr_kind kind;
	struct ctype type;
	const char *at;
	int op;
	const struct expr *operands[3];
	u64 number;
	const char *text;
	u64 bit_offset;
	u32 bit_size; /* 0 unless it is a bitfield */

	bool is_code; /* an address, to be shown by name */
	bool is_binary; /* an array of u8, which may have a NUL anywhere */
	bool is_array; /* a pointer that stands for a char array of @number bytes, or of no size */
	bool is_sized; /* a string whose length the user chose, so that strsize does not cut it */
};

struct typed_action {
	const struct action *action;
	VEC(const struct expr *) fields;
	const struct expr *value;
};

struct typed_body {
	const struct body *body;
	const struct expr *predicate;
	VEC(struct typed_action) actions;
	VEC(struct expr *) exprs; /* to free */
	bool by_function; /* see struct lookup */
};

/* What lasts from one check to the next. All zeroes is a new one. */
struct check_memory {
	struct map meanings;
	struct map warned;
};

bool is_comparison(int op);
bool compare_constants(int op, struct ctype type, u64 left, u64 right);

#endif
