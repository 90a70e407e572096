// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/tick.h>

#include "compat/unexported.h"
#include "fire/trap.h"
#include "text/lock_prefix.h"

#define MAX_PREFIXES 2

static bool cpu_traps __ro_after_init;
static unsigned long rcu_unlock_callee __ro_after_init;

void __init fbt_lock_engine_init(void)
{
	cpu_traps = fbt_lock_trial();
	/*
	 * The notifier chain ends in rcu_read_unlock, which may raise a softirq
	 * and would do so again from each nested #UD. It holds back in an int3.
	 */
	rcu_unlock_callee = kernel_call(kallsyms_lookup_name)("raise_softirq_irqoff");
}

enum fbtrace_refusal fbt_lock_engine_refusal(void)
{
	if (!cpu_traps)
		return FBTRACE_REFUSE_LOCK_NO_TRAP;
	/* On such a CPU, entering #UD can take an RCU spinlock that the function holds. */
	return tick_nohz_full_enabled() ? FBTRACE_REFUSE_LOCK_NOHZ : FBTRACE_OK;
}

static bool is_prefix(u8 byte)
{
	switch (byte) {
	case 0x26:
	case 0x2e:
	case 0x36:
	case 0x3e:
	case 0x40 ... 0x4f:
	case 0x64 ... 0x67:
	case 0xf0:
	case 0xf2:
	case 0xf3:
		return true;
	default:
		return false;
	}
}

/* Arithmetic that may be locked if its destination is in memory. */
static bool is_lockable(u8 opcode)
{
	return (opcode < 0x38 && (opcode & 7) < 2) || (opcode >= 0x80 && opcode <= 0x83) ||
	       opcode == 0x86 || opcode == 0x87 || (opcode & 0xf6) == 0xf6;
}

static bool two_byte_opcode_traps(u8 opcode)
{
	/* Long nop, movzx and movsx. The map also holds legal uses of the prefix. */
	return opcode == 0x1f || (opcode & 0xf6) == 0xb6;
}

/* Opcodes that fault for other reasons, or that the kernel's #UD handler looks for. */
static bool is_doubtful(u8 opcode)
{
	switch (opcode) {
	case 0x62: /* vector and APX escapes */
	case 0x8f:
	case 0xc4:
	case 0xc5:
	case 0xd5:
	case 0x9b: /* x87 */
	case 0xd8 ... 0xdf:
	case 0x70 ... 0x7f: /* "lock jcc" is a failed CFI check */
	case 0xd6: /* so are these, for which the handler turns interrupts on */
	case 0xea:
		return true;
	default:
		return false;
	}
}

/*
 * The CPU will read what follows the first byte as a new instruction, which may
 * run on into the next one. Others may patch that, but only with nops and
 * branches, so the answer holds unless an operand byte comes from there.
 */
bool fbt_lock_would_trap(const struct fbt_func *func, unsigned long addr, unsigned int length)
{
	const u8 *insn = (const u8 *)addr;
	unsigned int at = 1;

	if (func->addr == rcu_unlock_callee)
		return false;
	/* Fetching that instruction must not run off into a page that may not be there. */
	if (offset_in_page(addr) + MAX_INSN_SIZE > PAGE_SIZE &&
	    (addr < func->addr || addr + MAX_INSN_SIZE > func->end))
		return false;

	while (is_prefix(insn[at])) {
		if (at++ > MAX_PREFIXES)
			return false;
	}
	if (insn[at] == 0x0f)
		return two_byte_opcode_traps(insn[at + 1]);
	if (is_lockable(insn[at]))
		return (length == 1 || at + 1 < length) && X86_MODRM_MOD(insn[at + 1]) == 3;
	return !is_doubtful(insn[at]);
}
