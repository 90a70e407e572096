// SPDX-License-Identifier: GPL-2.0
/*
 * What a site runs outside its function:
 *
 *	first instruction	the instruction; jmp to the next one
 *	first is a call		push the original return address; jmp to the callee
 *	return			mov $site, %rdi; jmp fbt_return_trampoline
 *	tail call		call fbt_tail_trampoline; the jump
 *
 * No slot holds a return, whose mitigation can depend on its address, and no
 * task can sleep with a slot's address on its stack.
 */
#include <linux/bitmap.h>

#include "compat/unexported.h"
#include "fire/jump.h"
#include "text/insn.h"
#include "text/poke.h"
#include "text/slot.h"

#define PUSH_IMM32 0x68

/* Slot 0 is never handed out: it may hold an ENDBR, and means "none". */
static DECLARE_BITMAP(taken, FBT_SLOTS) = { 1 };
static unsigned long next_slot;

unsigned long fbt_slot_addr(const struct fbt_site *site)
{
	return (unsigned long)fbt_slots + site->slot * FBT_SLOT_SIZE;
}

static unsigned long find_free(void)
{
	unsigned long slot = find_next_zero_bit(taken, FBT_SLOTS, next_slot);

	return slot < FBT_SLOTS ? slot : find_first_zero_bit(taken, FBT_SLOTS);
}

/* A site keeps its slot until it is freed. */
bool fbt_slot_alloc(struct fbt_site *site)
{
	unsigned long slot;

	if (site->slot)
		return true;
	slot = find_free();
	if (slot == FBT_SLOTS)
		return false;
	set_bit(slot, taken);
	next_slot = slot + 1;
	site->slot = slot;
	return true;
}

/* Needs no lock. */
void fbt_slot_free(struct fbt_site *site)
{
	if (site->slot)
		clear_bit(site->slot, taken);
}

static void put_s32(u8 *code, s32 value)
{
	memcpy(code, &value, sizeof(value));
}

static void branch_at(u8 *code, unsigned long slot, unsigned int at, u8 opcode, unsigned long to)
{
	fbt_encode_branch(code + at, opcode, slot + at, to);
}

/* A jump to a retpoline, or to any other assembly, may take more than the arguments. */
static void *tail_trampoline(const struct fbt_site *site)
{
	if (site->kind == FBTRACE_SITE_TAIL && fbt_find_fentry(site->resume))
		return fbt_tail_trampoline;
	return fbt_any_tail_trampoline;
}

static void assemble(const struct fbt_site *site, unsigned long slot, u8 *code)
{
	static const u8 movabs_rdi[] = { 0x48, 0xbf };
	unsigned long next = site->addr + site->length;

	switch (site->kind) {
	case FBTRACE_SITE_PLAIN:
		memcpy(code, (const void *)site->addr, site->length);
		if (site->operand)
			put_s32(code + site->operand, site->resume - (slot + site->length));
		branch_at(code, slot, site->length, JMP32_INSN_OPCODE, next);
		break;
	case FBTRACE_SITE_CALL:
		code[0] = PUSH_IMM32;
		put_s32(code + 1, next);
		branch_at(code, slot, FBT_JUMP_SIZE, JMP32_INSN_OPCODE, site->resume);
		break;
	case FBTRACE_SITE_RETURN:
	case FBTRACE_SITE_SLED:
		memcpy(code, movabs_rdi, sizeof(movabs_rdi));
		memcpy(code + sizeof(movabs_rdi), &site, sizeof(site));
		branch_at(code, slot, sizeof(movabs_rdi) + sizeof(site), JMP32_INSN_OPCODE,
			  (unsigned long)fbt_return_trampoline);
		break;
	default:
		branch_at(code, slot, 0, CALL_INSN_OPCODE, (unsigned long)tail_trampoline(site));
		if (site->kind == FBTRACE_SITE_TAIL)
			branch_at(code, slot, FBT_JUMP_SIZE, JMP32_INSN_OPCODE, site->resume);
		else
			memcpy(code + FBT_JUMP_SIZE, site->original,
			       min_t(u8, site->length, FBT_JUMP_SIZE));
		put_s32(code + FBT_SLOT_SITE_OFFSET, site->addr);
	}
}

/* Comes before the site's first patch, and needs an fbt_poke_sync after it. */
void fbt_slot_fill(struct fbt_site *site)
{
	u8 code[FBT_SLOT_SIZE];

	if (!site->slot || site->slot_filled)
		return;
	memset(code, INT3_INSN_OPCODE, sizeof(code));
	assemble(site, fbt_slot_addr(site), code);
	fbt_poke(fbt_slot_addr(site), code, sizeof(code));
	site->slot_filled = true;

	/* From here on, the slot is how the displaced instruction runs. */
	if (!fbt_site_is_exit(site))
		site->resume = fbt_slot_addr(site);
}
