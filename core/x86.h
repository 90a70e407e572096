/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* As much of an x86-64 assembler as native code needs: the first eight registers, and near jumps. */
#ifndef FBT_CORE_X86_H
#define FBT_CORE_X86_H

#include "core/base.h"

enum x86_register {
	X86_AX,
	X86_CX,
	X86_DX,
	X86_BX,
	X86_SI = 6,
	X86_DI
};

/*
 * An opcode is its bytes as a manual lists them, prefixes included. Those that stand
 * for a group have the number of the operation, which takes a register's place, on top.
 */
#define X86_GROUP(opcode, operation) ((u64)(operation) << 32 | (opcode))

#define X86_LOAD_U8 0x0fb6
#define X86_LOAD_U16 0x0fb7
#define X86_LOAD_U32 0x8b
#define X86_LOAD_S8 0x480fbe
#define X86_LOAD_S16 0x480fbf
#define X86_LOAD_S32 0x4863
#define X86_LOAD 0x488b
#define X86_LEA 0x488d
#define X86_STORE_8 0x88
#define X86_STORE_16 0x6689
#define X86_STORE_32 0x89
#define X86_STORE 0x4889
#define X86_LOCK_XADD_8 0xf00fc0
#define X86_LOCK_XADD_16 0xf0660fc1
#define X86_LOCK_XADD_32 0xf00fc1
#define X86_LOCK_XADD 0xf0480fc1
#define X86_ADD 0x4803
#define X86_OR 0x480b
#define X86_AND 0x4823
#define X86_SUB 0x482b
#define X86_XOR 0x4833
#define X86_CMP 0x483b
#define X86_IMUL 0x480faf
#define X86_TEST_32 0x85
#define X86_TEST 0x4885
#define X86_SHL_CL X86_GROUP(0x48d3, 4)
#define X86_SHR_CL X86_GROUP(0x48d3, 5)
#define X86_SAR_CL X86_GROUP(0x48d3, 7)
#define X86_DIV X86_GROUP(0x48f7, 6)
#define X86_IDIV X86_GROUP(0x48f7, 7)
#define X86_SET_IF 0x0f90 /* plus a condition */

/* An immediate of one byte follows these, */
#define X86_STORE_IMM_8 0xc6
#define X86_ADD_IMM_32 X86_GROUP(0x83, 0)
#define X86_CMP_IMM_8 X86_GROUP(0x80, 7)
#define X86_TEST_IMM_8 0xf6
#define X86_SHL_IMM X86_GROUP(0x48c1, 4)
#define X86_SHR_IMM X86_GROUP(0x48c1, 5)
#define X86_SAR_IMM X86_GROUP(0x48c1, 7)
/* and one of four bytes these. */
#define X86_STORE_IMM_32 0xc7
#define X86_STORE_IMM 0x48c7
#define X86_CMP_IMM_32 X86_GROUP(0x81, 7)
#define X86_CMP_IMM X86_GROUP(0x4881, 7)

#define X86_CQO 0x4899
#define X86_ENDBR 0xf30f1efa
#define X86_CALL 0xe8
#define X86_JUMP 0xe9
#define X86_JUMP_IF 0x0f80 /* plus a condition */

enum x86_condition {
	X86_BELOW = 2,
	X86_NOT_BELOW,
	X86_EQUAL,
	X86_NOT_EQUAL,
	X86_NOT_ABOVE,
	X86_ABOVE,
	X86_LESS = 12,
	X86_NOT_GREATER = 14
};

struct x86_code {
	u8 *bytes; /* NULL only counts them */
	unsigned long addr; /* at which the first is to run */
	u32 size;
};

static inline unsigned long x86_here(const struct x86_code *code)
{
	return code->addr + code->size;
}

static inline void x86_immediate(struct x86_code *code, u64 value, unsigned int size)
{
	for (; size--; value >>= 8, code->size++) {
		if (code->bytes)
			code->bytes[code->size] = value & 0xff;
	}
}

static inline void x86_opcode(struct x86_code *code, u32 opcode)
{
	int shift;

	for (shift = 24; shift >= 0; shift -= 8) {
		if (opcode >> shift)
			x86_immediate(code, opcode >> shift, 1);
	}
}

static inline void x86_modrm(struct x86_code *code, u64 opcode, u8 mode, u8 reg, u8 rm)
{
	x86_opcode(code, opcode & 0xffffffff);
	x86_immediate(code, mode << 6 | (reg | opcode >> 32) << 3 | rm, 1);
}

/* In these three, @reg is 0 for a group. */
static inline void x86_registers(struct x86_code *code, u64 opcode, u8 reg, u8 other)
{
	x86_modrm(code, opcode, 3, reg, other);
}

static inline void x86_memory(struct x86_code *code, u64 opcode, u8 reg, u8 base, s32 offset)
{
	bool is_short = offset >= -0x80 && offset < 0x80;

	x86_modrm(code, opcode, is_short ? 1 : 2, reg, base);
	x86_immediate(code, offset, is_short ? 1 : 4);
}

/* The operand is at @base + 8 * @index + @offset. */
static inline void x86_indexed(struct x86_code *code, u64 opcode, u8 reg, u8 base, u8 index,
			       s32 offset)
{
	x86_modrm(code, opcode, 2, reg, 4);
	x86_immediate(code, 3 << 6 | index << 3 | base, 1);
	x86_immediate(code, offset, 4);
}

/* Leaves the flags alone. */
static inline void x86_constant(struct x86_code *code, u8 reg, u64 value)
{
	x86_opcode(code, (value >> 32 ? 0x48b8 : 0xb8) + reg);
	x86_immediate(code, value, value >> 32 ? 8 : 4);
}

/* The target is within two gigabytes. */
static inline void x86_branch(struct x86_code *code, u32 opcode, unsigned long target)
{
	/* Folded into a relocation, the subtraction would look like a pointer into other code. */
	asm("" : "+r"(target));
	x86_opcode(code, opcode);
	x86_immediate(code, target - (x86_here(code) + 4), 4);
}

#endif
