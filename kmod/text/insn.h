/* SPDX-License-Identifier: GPL-2.0 */
/* One instruction, as far as finding sites needs to understand it. */
#ifndef FBT_TEXT_INSN_H
#define FBT_TEXT_INSN_H

#include <linux/string.h>

enum fbt_insn_class {
	FBT_INSN_PLAIN, /* does the same wherever it runs, once a displacement is adjusted */
	FBT_INSN_NOP,
	FBT_INSN_INT3,
	FBT_INSN_FIXED, /* must run where it is */
	FBT_INSN_CALL,
	FBT_INSN_CALL_REGISTER, /* @operand is the register */
	FBT_INSN_CALL_MEMORY,
	FBT_INSN_RETURN,
	FBT_INSN_JUMP,
	FBT_INSN_JUMP_IF, /* @operand is the condition */
	FBT_INSN_JUMP_REGISTER, /* @operand is the register */
	FBT_INSN_JUMP_MEMORY,
	FBT_INSN_JUMP_ODD, /* loop, jrcxz and the like */
};

struct fbt_insn {
	unsigned long addr;
	unsigned long target; /* of a branch, or of a RIP-relative operand */
	enum fbt_insn_class class;
	u8 length;
	u8 operand; /* of a plain one: where its RIP-relative displacement starts, or 0 */
};

static inline bool fbt_insn_falls_through(const struct fbt_insn *insn)
{
	return insn->class != FBT_INSN_RETURN && insn->class != FBT_INSN_JUMP &&
	       insn->class != FBT_INSN_JUMP_REGISTER && insn->class != FBT_INSN_JUMP_MEMORY &&
	       insn->class != FBT_INSN_INT3 && insn->class != FBT_INSN_FIXED;
}

/* As ftrace leaves it. Older kernels choose one for the CPU, but all do the same. */
#define FBT_NOP5                             \
	{                                    \
		0x0f, 0x1f, 0x44, 0x00, 0x00 \
	}

/* The kernel turns lock prefixes into DS overrides and back as CPUs come and go. */
static inline bool fbt_is_smp_lock(const u8 *code)
{
	return *code == 0xf0 || *code == 0x3e;
}

/* A call or a jump with a 32-bit displacement, which is to run at @from. */
static inline void fbt_encode_branch(u8 *code, u8 opcode, unsigned long from, unsigned long to)
{
	s32 distance = to - (from + 1 + sizeof(distance));

	code[0] = opcode;
	memcpy(code + 1, &distance, sizeof(distance));
}

/* Where ftrace's nop is, in the function that starts at @addr; or 0. */
unsigned long fbt_find_fentry(unsigned long addr);
/* Under call depth tracking, calls and jumps land in the padding before their functions. */
unsigned long fbt_skip_padding(unsigned long target, char *name_room);

bool fbt_insn_decode(struct fbt_insn *insn, unsigned long addr, unsigned long end);
unsigned long fbt_insn_skip_plain(unsigned long addr, unsigned long limit);

#endif
