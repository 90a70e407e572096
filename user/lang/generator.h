/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the parts of the code generator share. It checks types as it goes.
 *
 * An expression is given a register for its result, and may use those above it.
 * A register always holds its value extended to 64 bits as the type says.
 */
#ifndef LANG_GENERATOR_H
#define LANG_GENERATOR_H

#include <fbtrace/field.h>

#include "lang/compile.h"
#include "lang/syntax.h"

struct compiler_state {
	struct map names; /* found in BTF */
	struct map literals; /* their offsets */
	struct map runs; /* their starts */
	struct map programs; /* their numbers */
	struct map verdicts; /* of clause_suits */
	struct map functions; /* what compile_function gave */
	struct map warned; /* nodes */
	struct text key;
};

enum place {
	IN_CONSTANT,
	IN_REGISTER,
	IN_MEMORY, /* @bit_offset from the address in the register */
	IN_ARGUMENTS, /* @bit_offset into their words */
	IN_RESULT,
	IN_OUTPUT, /* a string, which is put as soon as it is evaluated */
};

struct value {
	struct ctype type;
	enum place place;
	unsigned int reg;
	u64 constant;
	u64 bit_offset;
	u32 bit_size; /* 0 unless it is a bitfield */
	u32 array_size; /* of the char array that this pointer stands for, or 0 */
	bool is_code;
	/* If a screen can see the value: where, and as what type. */
	enum fbtrace_screen screen;
	struct ctype screen_type;
};

/* Builds one program. After an error it runs on harmlessly, and the code is thrown away. */
struct generator {
	struct compiler *compiler;
	const struct target *target;
	const struct body *body;
	enum fbtrace_point point; /* that the clause was written for */
	bool at_return; /* where it runs */
	bool explain, warn, failed;

	VEC(struct fbtrace_insn) code;
	struct fbtrace_program program;
	unsigned int argument_words; /* that it reads */
	unsigned int string_tests; /* so far */
	bool has_action;
	const struct node *screened; /* the comparison to make a screen of */
};

/* emit.c */
PRINTF(3) struct value reject(struct generator *gen, const char *at, const char *format, ...);
PRINTF(3) void warn_once(struct generator *gen, const struct node *node, const char *format, ...);
/* Returns the instruction's index. */
size_t emit(struct generator *gen, enum fbtrace_op op, unsigned int dst, unsigned int a,
	    unsigned int b, s32 imm);
/* Makes the next instruction the target of the one at @from. */
void land(struct generator *gen, size_t from);
void emit_constant(struct generator *gen, unsigned int reg, u64 constant);
void emit_wrap(struct generator *gen, unsigned int reg, struct ctype type);
/* Reads a value from where it is, leaving a constant, a register or a string. */
struct value fetch(struct generator *gen, struct value value, const char *at);
struct value address_of(struct generator *gen, struct value value);
/* These take what has been fetched. */
unsigned int to_register(struct generator *gen, struct value value);
struct value convert(struct generator *gen, struct value value, struct ctype type);
bool is_text(struct value value);
struct value emit_string(struct generator *gen, struct value value, u32 size);
struct value emit_literal(struct generator *gen, const char *string);

static inline struct value constant_value(struct ctype type, unsigned int reg, u64 constant)
{
	return (struct value){
		.type = type, .place = IN_CONSTANT, .reg = reg, .constant = constant
	};
}

static inline struct value register_value(struct ctype type, unsigned int reg)
{
	return (struct value){ .type = type, .place = IN_REGISTER, .reg = reg };
}

static inline struct value string_value(void)
{
	return (struct value){ .type.base = CTYPE_STRING, .place = IN_OUTPUT };
}

/* expression.c: these leave a value where it is, fetch it, and insist on a number. */
struct value locate(struct generator *gen, const struct node *node, unsigned int reg);
struct value evaluate(struct generator *gen, const struct node *node, unsigned int reg);
struct value evaluate_scalar(struct generator *gen, const struct node *node, unsigned int reg);
struct value need_scalar(struct generator *gen, struct value value, const char *at);

/* names.c */
struct value locate_name(struct generator *gen, const struct node *node, unsigned int reg);

/* access.c */
struct value locate_member(struct generator *gen, const struct node *node, unsigned int reg);
struct value locate_element(struct generator *gen, const struct node *node, unsigned int reg);
struct value dereference(struct generator *gen, struct value pointer, const char *at);

/* arithmetic.c: @op is a token. The right operand's register is above the left one's. */
struct value calculate(struct generator *gen, int op, struct value left, struct value right,
		       const char *at);
bool is_comparison(int op);
bool compare_constants(int op, struct ctype type, u64 left, u64 right);

/* screen.c */
void make_screen(struct fbtrace_program *program, int op, struct value left, struct value right);

/* statement.c: @is_last says that nothing follows the body in its program. */
void generate_body(struct generator *gen, const struct body *body, bool is_last);
bool body_records(const struct body *body);

#endif
