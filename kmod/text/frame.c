// SPDX-License-Identifier: GPL-2.0
#include <asm/unwind.h>

#include "compat/compat.h"
#include "text/frame.h"

#ifdef CONFIG_UNWINDER_ORC

/* Asks the unwinder to take one step from @ip, on a stack of our own making. */
enum fbt_frame_use fbt_frame_at(unsigned long ip, const struct fbt_part *part,
				const struct fbt_part *body)
{
	unsigned long return_address = _THIS_IP_, sp = (unsigned long)&return_address;
	struct pt_regs regs = { .ip = ip, .sp = sp, .bp = sp, .cs = __KERNEL_CS };
	struct unwind_state state;

	unwind_start(&state, current, &regs, NULL);
	if (unwind_error(&state))
		return FBT_FRAME_UNKNOWN;
	return state.sp == sp + sizeof(return_address) ? FBT_FRAME_EMPTY : FBT_FRAME_IN_USE;
}

u8 fbt_frameless_words(unsigned long ip, const struct fbt_part *body)
{
	return 0;
}

#else

/*
 * With no tables to ask, count the pushes and the pops. Such a kernel's C makes no
 * tail calls, so this is for its returns and for a little assembly, and in doubt
 * the frame is in use.
 */
#define PUSH_RBP 0x55
#define POP_RBP 0x5d
#define LEAVE 0xc9
#define RSP 4
#define LOST INT_MIN

/* Whether it may: a register that is only read, or an opcode's extension, counts too. */
static bool names_stack_pointer(const struct insn *raw)
{
	u8 modrm = raw->modrm.bytes[0], rex = raw->rex_prefix.bytes[0];

	if (!raw->modrm.nbytes || !X86_REX_W(rex))
		return false;
	if (X86_MODRM_MOD(modrm) == 3 && X86_MODRM_RM(modrm) == RSP && !X86_REX_B(rex))
		return true;
	/* mov and lea, into the register */
	return (raw->opcode.bytes[0] == 0x8b || raw->opcode.bytes[0] == 0x8d) &&
	       X86_MODRM_REG(modrm) == RSP && !X86_REX_R(rex);
}

/* The words that are on the stack after the instruction, or LOST. */
static int depth_after(const struct fbt_insn *insn, int depth, bool has_frame_pointer)
{
	const u8 *code = (const u8 *)insn->addr;
	struct insn raw;

	if (has_frame_pointer && (*code == POP_RBP || *code == LEAVE))
		return 0;
	if (depth == LOST || kernel_call(insn_decode)(&raw, code, insn->length, INSN_MODE_KERN))
		return LOST;

	switch (raw.opcode.bytes[0]) {
	case 0x50 ... 0x57: /* push */
	case 0x68:
	case 0x6a:
	case 0x9c:
		return depth + 1;
	case 0x58 ... 0x5f: /* pop */
	case 0x8f:
	case 0x9d:
		return depth - 1;
	case 0xff:
		return depth + (X86_MODRM_REG(raw.modrm.bytes[0]) == 6);
	case 0xc8: /* enter */
	case LEAVE:
		return LOST;
	default:
		return names_stack_pointer(&raw) ? LOST : depth;
	}
}

static bool never_pushes(const struct fbt_part *part)
{
	struct fbt_insn insn;
	unsigned long addr;

	for (addr = part->start; addr < part->end; addr += insn.length) {
		if (!fbt_insn_decode(&insn, addr, part->end) || depth_after(&insn, 0, false))
			return false;
	}
	return true;
}

/* Every way to an instruction leaves the same depth, so the straight one will do, if there is one. */
enum fbt_frame_use fbt_frame_at(unsigned long ip, const struct fbt_part *part,
				const struct fbt_part *body)
{
	bool has_frame_pointer = *(const u8 *)body->start == PUSH_RBP;
	int depth = part == body ? 0 : LOST;
	struct fbt_insn insn;
	unsigned long addr;

	if (ip < body->start && part == body)
		return FBT_FRAME_EMPTY;
	if (!fbt_insn_decode(&insn, ip, part->end))
		return FBT_FRAME_UNKNOWN;
	if (insn.class == FBT_INSN_RETURN ||
	    (insn.class == FBT_INSN_JUMP && fbt_is_return_thunk(insn.target)) ||
	    (never_pushes(body) && never_pushes(part)))
		return FBT_FRAME_EMPTY;

	for (addr = part->start; addr < ip && fbt_insn_decode(&insn, addr, ip); addr += insn.length)
		depth = fbt_insn_falls_through(&insn) ?
				depth_after(&insn, depth, has_frame_pointer) :
				LOST;
	return addr == ip && !depth ? FBT_FRAME_EMPTY : FBT_FRAME_IN_USE;
}

u8 fbt_frameless_words(unsigned long ip, const struct fbt_part *body)
{
	static const u8 set_frame_pointer[] = { 0x48, 0x89, 0xe5 };
	struct fbt_insn insn;
	unsigned long addr;
	int depth = 0;

	if (ip >= body->end || ip < body->start)
		return 0;
	if (fbt_frame_at(ip, body, body) == FBT_FRAME_EMPTY)
		return 1;
	for (addr = body->start; addr < ip; addr += insn.length) {
		if (!fbt_insn_decode(&insn, addr, ip) || !fbt_insn_falls_through(&insn) ||
		    !memcmp((const void *)addr, set_frame_pointer, sizeof(set_frame_pointer)))
			return 0;
		depth = depth_after(&insn, depth, false);
	}
	return depth > 0 && depth < U8_MAX ? depth + 1 : 0;
}

#endif
