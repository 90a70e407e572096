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

bool fbt_insn_decode(struct fbt_insn *insn, unsigned long addr, unsigned long end);
unsigned long fbt_insn_skip_plain(unsigned long addr, unsigned long limit);

#endif
