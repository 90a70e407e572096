/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A clause's body once it has met a function. Every name is resolved, every node has
 * its C type, every conversion is spelled out, and constants are folded. Nothing
 * about it can be wrong any more, short of being too large for the machine.
 */
#ifndef LANG_TYPED_H
#define LANG_TYPED_H

#include "lang/scope.h"

enum expr_kind {
	EXPR_CONSTANT, /* @number, extended to 64 bits as the type says */
	EXPR_VARIABLE, /* @op is an enum fbtrace_variable */

	/* Places, at @bit_offset. Only a scalar one is left in a finished tree, and it is read. */
	EXPR_MEMORY, /* from the operand's address */
	EXPR_ARGUMENTS,
	EXPR_RESULT,
	EXPR_STORED, /* in @variable, at the first operand's offset; the others are its keys */

	EXPR_CONVERT,
	EXPR_BINARY, /* @op is a token. Both operands have one type, but for a shift's count */
	EXPR_AND, /* these two take truths */
	EXPR_OR,
	EXPR_CHOICE, /* of scalars, or of strings */
	EXPR_SAME, /* takes strings */
	EXPR_SEQUENCE,
	EXPR_ADDRESS, /* of a stored place */
	EXPR_BOUNDED, /* an index, which is a fault unless it is below @number */
	EXPR_CALL, /* @op is an enum fbtrace_subroutine */
	EXPR_FAULT, /* that is being handled; with @op, its address */

	/* These take a place and a value. */
	EXPR_ASSIGN, /* of a scalar or a string */
	EXPR_COPY, /* from an address, as many bytes as the third operand says */
	EXPR_UPDATE, /* to the third operand; with @number, it gives the old value */
	EXPR_OLD, /* in that operand, these two stand for the other two */
	EXPR_GIVEN,

	/* Strings. Each ends after @number bytes, unless that is 0. */
	EXPR_LITERAL,
	EXPR_NAME, /* @op is an enum fbtrace_name */
	EXPR_STRING_AT, /* or as many as any second operand says */

	EXPR_STACK, /* @op is the instruction; @number is the depth, or 0 */
	EXPR_BYTES, /* up to @number at an address, or as many as the second operand says */
};

struct expr {
	enum expr_kind kind;
	struct ctype type;
	const char *at;
	int op;
	const struct expr *operands[1 + FBTRACE_MAX_KEYS];
	const struct entity *variable;
	u64 number;
	const char *text;
	u64 bit_offset;
	u32 bit_size; /* 0 unless it is a bitfield */
	const char *name, *owner; /* of a parameter or a member; the second is NULL for the first */

	u8 code_flags; /* of an address that is to be shown by name */
	bool is_typed; /* a field whose output has its type */
	bool is_writable; /* a place or a pointer that comes from the script's own memory */
	bool is_atomic; /* an update that only adds what is given */
	bool is_guessed; /* a kernel variable's type */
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

static inline bool is_string(const struct expr *expr)
{
	return ctype_is(expr->type, CTYPE_STRING);
}

bool is_comparison(int op);

#endif
