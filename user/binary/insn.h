/* SPDX-License-Identifier: GPL-2.0 */
/* As much of an instruction as it takes to follow it and to move it. */
#ifndef BINARY_INSN_H
#define BINARY_INSN_H

#include "binary/binary.h"

#define JUMP_SIZE 5
#define SHORT_JUMP_SIZE 2

enum insn_kind {
	INSN_PLAIN,
	INSN_NOP,
	INSN_ENDBR,
	INSN_CONDITIONAL,
	INSN_CALL,
	INSN_CALL_INDIRECT,
	INSN_SYSCALL,
	INSN_FIXED, /* it minds where it is, and may branch: loop, xbegin, int and the like */
	INSN_TRAP, /* int3, which also fills gaps */

	/* Control does not go on from these. */
	INSN_JUMP,
	INSN_JUMP_INDIRECT,
	INSN_RETURN,
	INSN_STOP,
};

struct insn {
	u64 addr;
	u64 target; /* of a direct branch, or of an operand that is relative to %rip; or 0 */
	u32 number; /* an immediate or an absolute displacement, which may be an address */
	u8 kind;
	u8 length;
	u8 relative_at; /* where that operand's displacement is, or 0 */
	u8 modrm_at;
	u8 condition;
	bool is_lea : 1;
	bool loads_sp : 1; /* from anything but the frame pointer */
	bool saves_sp : 1; /* anywhere but there */
	bool is_opaque : 1; /* it may make a call, which returns among its bytes or just after */
	bool is_sled : 1; /* a library may patch it */
	bool uses_sp : 1; /* to find the target of an indirect branch */
	bool uses_gs : 1;
};

/* Returns false unless there is a whole instruction before @end. */
bool insn_decode(const struct binary *binary, u64 addr, u64 end, struct insn *insn);

static inline u64 insn_end(const struct insn *insn)
{
	return insn->addr + insn->length;
}

static inline bool insn_goes_on(const struct insn *insn)
{
	return insn->kind < INSN_JUMP;
}

static inline bool insn_is_call(const struct insn *insn)
{
	return insn->kind == INSN_CALL || insn->kind == INSN_CALL_INDIRECT;
}

/* Does it go to its target, and not just call or use that? */
static inline bool insn_branches(const struct insn *insn)
{
	return insn->target && !insn->relative_at && insn->kind != INSN_CALL;
}

static inline bool insn_is_filler(const struct insn *insn)
{
	return insn->kind == INSN_NOP || insn->kind == INSN_TRAP;
}

/* What an instruction puts in a general register. Registers are numbered as the CPU does. */
struct assignment {
	enum {
		ASSIGNS_NOTHING,
		ASSIGNS_CONSTANT,
		ASSIGNS_REGISTER,
		ASSIGNS_SUM,
		ASSIGNS_OTHER
	} kind;
	u64 value; /* the constant, or the other register */
};

struct assignment insn_assignment(const struct binary *binary, const struct insn *insn, int reg);
/* Of an indirect branch; or -1 if its operand is in memory. */
int insn_operand_register(const struct binary *binary, const struct insn *insn);

/* A bit for each general register, and one for the flags that an increment changes. */
struct usage {
	u32 reads; /* or may keep a part of */
	u32 sets; /* whole, and for certain */
};

#define USAGE_FLAGS (1U << 16)

struct usage insn_usage(const struct binary *binary, const struct insn *insn);

/*
 * Takes a step back from a sum, whose terms are in @registers after the instruction. Returns
 * false if one comes from a table whose entries do not have 32 bits.
 */
bool insn_trace_sum(const struct binary *binary, const struct insn *insn, u32 *registers);

#endif
