// SPDX-License-Identifier: GPL-2.0
#include "compat/compat.h"
#include "text/insn.h"

#define FUNCTION_STEP 16

/* ftrace's nop is the first instruction, or follows an ENDBR. */
unsigned long fbt_find_fentry(unsigned long addr)
{
	unsigned long ip = kernel_call(ftrace_location_range)(addr, addr + ENDBR_INSN_SIZE);

	return ip == addr || ip == addr + ENDBR_INSN_SIZE ? ip : 0;
}

unsigned long fbt_skip_padding(unsigned long target, char *name_room)
{
	unsigned long size, offset;
	char *module;

	if (target % FUNCTION_STEP &&
	    kernel_call(kallsyms_lookup)(target, &size, &offset, &module, name_room) &&
	    str_has_prefix(name_room, "__pfx_"))
		return ALIGN(target, FUNCTION_STEP);
	return target;
}

static enum fbt_insn_class classify_two_byte(const struct insn *raw, struct fbt_insn *insn)
{
	u8 opcode = raw->opcode.bytes[1];

	switch (opcode) {
	case 0x80 ... 0x8f:
		insn->operand = opcode & 0xf;
		return FBT_INSN_JUMP_IF;
	case 0x1f:
		return FBT_INSN_NOP;
	case 0x01: /* hypercalls, which a hypervisor may rewrite, among others */
	case 0x1e: /* endbr, which an indirect branch must find where it lands */
	case 0x05: /* system calls and their returns */
	case 0x07:
	case 0x34:
	case 0x35:
	case 0x0b: /* the kernel looks up ud2, ud1 and ud0 by their address */
	case 0xb9:
	case 0xff:
		return FBT_INSN_FIXED;
	default:
		return FBT_INSN_PLAIN;
	}
}

static enum fbt_insn_class classify_indirect(const struct insn *raw, struct fbt_insn *insn)
{
	u8 modrm = raw->modrm.bytes[0];
	bool calls = X86_MODRM_REG(modrm) == 2;

	switch (X86_MODRM_REG(modrm)) {
	case 3: /* the far call and jump */
	case 5:
		return FBT_INSN_FIXED;
	case 2:
	case 4:
		if (X86_MODRM_MOD(modrm) != 3)
			return calls ? FBT_INSN_CALL_MEMORY : FBT_INSN_JUMP_MEMORY;
		insn->operand = X86_MODRM_RM(modrm) + (X86_REX_B(raw->rex_prefix.bytes[0]) ? 8 : 0);
		return calls ? FBT_INSN_CALL_REGISTER : FBT_INSN_JUMP_REGISTER;
	default:
		return FBT_INSN_PLAIN;
	}
}

static enum fbt_insn_class classify(const struct insn *raw, struct fbt_insn *insn)
{
	u8 opcode = raw->opcode.bytes[0];

	if (raw->vex_prefix.nbytes)
		return FBT_INSN_FIXED;

	switch (opcode) {
	case 0x0f:
		return classify_two_byte(raw, insn);
	case 0xff:
		return classify_indirect(raw, insn);
	case 0x70 ... 0x7f:
		insn->operand = opcode & 0xf;
		return FBT_INSN_JUMP_IF;
	case 0x90: /* with these prefixes, an exchange or a pause */
		return raw->rex_prefix.nbytes || raw->kaddr[0] == 0xf3 ? FBT_INSN_PLAIN :
									 FBT_INSN_NOP;
	case INT3_INSN_OPCODE:
		return FBT_INSN_INT3;
	case CALL_INSN_OPCODE:
		return FBT_INSN_CALL;
	case RET_INSN_OPCODE:
		return FBT_INSN_RETURN;
	case JMP8_INSN_OPCODE:
	case JMP32_INSN_OPCODE:
		return FBT_INSN_JUMP;
	case 0xe0 ... 0xe3:
		return FBT_INSN_JUMP_ODD;
	case 0xc7: /* xbegin shares the opcode of a move */
		return raw->modrm.bytes[0] == 0xf8 ? FBT_INSN_JUMP_ODD : FBT_INSN_PLAIN;
	case 0x17: /* these hold interrupts back for exactly the next instruction */
	case 0x8e:
	case 0xfb:
	case 0xc2: /* other returns, software interrupts, and halt */
	case 0xca:
	case 0xcb:
	case 0xcd:
	case 0xcf:
	case 0xf1:
	case 0xf4:
		return FBT_INSN_FIXED;
	default:
		return FBT_INSN_PLAIN;
	}
}

static bool is_rip_relative(const struct insn *raw)
{
	return raw->modrm.nbytes && (raw->modrm.bytes[0] & 0xc7) == 0x05;
}

/* Most of what fbt_insn_skip_plain stops at is a branch with no prefix, or padding. */
static bool decode_common(struct fbt_insn *insn, const u8 *code, int available)
{
	unsigned int escaped = code[0] == 0x0f && available > 1, wide;
	u8 opcode = code[escaped];

	*insn = (struct fbt_insn){ .addr = (unsigned long)code, .length = 1 };
	if (code[0] == INT3_INSN_OPCODE) {
		insn->class = FBT_INSN_INT3;
		return true;
	}
	if ((opcode & 0xf0) == (escaped ? 0x80 : 0x70)) {
		insn->class = FBT_INSN_JUMP_IF;
		insn->operand = opcode & 0xf;
	} else if (code[0] == JMP8_INSN_OPCODE || code[0] == JMP32_INSN_OPCODE) {
		insn->class = FBT_INSN_JUMP;
	} else {
		return false;
	}

	wide = escaped || code[0] == JMP32_INSN_OPCODE;
	insn->length = escaped + (wide ? 1 + sizeof(s32) : 1 + sizeof(s8));
	if (insn->length > available)
		return false;
	insn->target = insn->addr + insn->length +
		       (wide ? *(const s32 *)(code + escaped + 1) : (s8)code[1]);
	return true;
}

/* Returns false if the bytes from @addr up to @end do not start with an instruction. */
bool fbt_insn_decode(struct fbt_insn *insn, unsigned long addr, unsigned long end)
{
	int available = min_t(unsigned long, end - addr, MAX_INSN_SIZE);
	struct insn raw;

	if (decode_common(insn, (const u8 *)addr, available))
		return true;
	if (kernel_call(insn_decode)(&raw, (const void *)addr, available, INSN_MODE_KERN))
		return false;

	*insn = (struct fbt_insn){ .addr = addr, .length = raw.length };
	insn->class = classify(&raw, insn);
	if (insn->class == FBT_INSN_PLAIN && is_rip_relative(&raw)) {
		insn->operand = insn_offset_displacement(&raw);
		insn->target = addr + raw.length + raw.displacement.value;
	} else {
		insn->target = addr + raw.length + raw.immediate.value;
	}
	return true;
}

/*
 * The shapes of the commonest opcodes that never transfer control: whether a
 * ModRM byte follows, and then how many bytes of immediate.
 */
#define KNOWN 0x80
#define MODRM (KNOWN | 0x40)
#define IMMEDIATE_MASK 0x0f

/* clang-format off */
#define ARITHMETIC(base) \
	[base ... base + 3] = MODRM, [base + 4] = KNOWN | 1, [base + 5] = KNOWN | 4

static const u8 shapes[256] = {
	ARITHMETIC(0x00), ARITHMETIC(0x08), ARITHMETIC(0x10), ARITHMETIC(0x18),
	ARITHMETIC(0x20), ARITHMETIC(0x28), ARITHMETIC(0x30), ARITHMETIC(0x38),
	[0x50 ... 0x5f] = KNOWN,	/* push, pop */
	[0x63]		= MODRM,	/* movsxd */
	[0x80]		= MODRM | 1,	/* arithmetic with an immediate */
	[0x81]		= MODRM | 4,
	[0x83]		= MODRM | 1,
	[0x84 ... 0x8b] = MODRM,	/* test, xchg, mov */
	[0x8d]		= MODRM,	/* lea */
	[0x98]		= KNOWN,	/* cltq */
	[0xa8]		= KNOWN | 1,	/* test */
	[0xc1]		= MODRM | 1,	/* shifts */
	[0xc6]		= MODRM | 1,	/* mov */
	[0xd3]		= MODRM,	/* shifts */
	[0xe8]		= KNOWN | 4,	/* a call comes back */
};
/* clang-format on */

static unsigned int modrm_length(const u8 *modrm)
{
	unsigned int mod = X86_MODRM_MOD(modrm[0]), base = X86_MODRM_RM(modrm[0]), length = 1;

	if (mod == 3)
		return length;
	if (base == 4)
		base = X86_SIB_BASE(modrm[length++]);
	if (mod == 1)
		return length + 1;
	return mod == 2 || base == 5 ? length + 4 : length;
}

/* The most that plain_length reads: REX, two of opcode, ModRM and SIB. */
#define MAX_PLAIN_READ 5

/* Returns 0 for any instruction that needs the kernel's decoder. */
static unsigned int plain_length(const u8 *code)
{
	unsigned int rex = (code[0] & 0xf0) == 0x40;
	const u8 *opcode = code + rex;
	u8 shape = shapes[opcode[0]];

	if (!shape) {
		if ((opcode[0] & 0xf8) == 0xb8) /* mov of an immediate */
			return rex + (rex && X86_REX_W(code[0]) ? 9 : 5);
		if (opcode[0] == 0xc7 && !X86_MODRM_REG(opcode[1]))
			return rex + 1 + modrm_length(opcode + 1) + 4;
		/* movzx and movsx; cmov; setcc */
		if (opcode[0] == 0x0f && ((opcode[1] & 0xf6) == 0xb6 ||
					  (opcode[1] & 0xf0) == 0x40 || (opcode[1] & 0xf0) == 0x90))
			return rex + 2 + modrm_length(opcode + 2);
		if (opcode[0] == 0xf6 && !X86_MODRM_REG(opcode[1])) /* test of a byte */
			return rex + 1 + modrm_length(opcode + 1) + 1;
		return 0;
	}
	return rex + 1 + ((shape & MODRM) == MODRM ? modrm_length(opcode + 1) : 0) +
	       (shape & IMMEDIATE_MASK);
}

/*
 * Steps over instructions that are of no interest, and stays below @limit. The
 * kernel's decoder takes ten times as long over each, and there are millions.
 */
unsigned long fbt_insn_skip_plain(unsigned long addr, unsigned long limit)
{
	while (addr + MAX_PLAIN_READ <= limit) {
		unsigned int length = plain_length((const u8 *)addr);

		if (!length || addr + length >= limit)
			break;
		addr += length;
	}
	return addr;
}
