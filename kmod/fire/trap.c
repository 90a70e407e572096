// SPDX-License-Identifier: GPL-2.0
/*
 * The handler of the int3 and lock engines. It also serves a jump site for the
 * moment in which that holds an int3 on its way from one state to another.
 */
#include <linux/kdebug.h>
#include <asm/text-patching.h>
#include <asm/trapnr.h>

#include "fire/function.h"
#include "fire/jump.h"
#include "fire/spot.h"
#include "fire/trap.h"

/* By the numbers that instructions use. */
static const u8 register_offsets[] = {
#define R(name) offsetof(struct pt_regs, name)
	R(ax), R(cx), R(dx),  R(bx),  R(sp),  R(bp),  R(si),  R(di),
	R(r8), R(r9), R(r10), R(r11), R(r12), R(r13), R(r14), R(r15),
#undef R
};

/* The low bit of a condition code negates the test that the others select. */
static bool condition_holds(unsigned int code, unsigned long flags)
{
	bool less = !(flags & X86_EFLAGS_SF) != !(flags & X86_EFLAGS_OF);
	bool carry = flags & X86_EFLAGS_CF, zero = flags & X86_EFLAGS_ZF;
	const bool tests[] = {
		flags & X86_EFLAGS_OF, carry, zero,	    carry || zero, flags & X86_EFLAGS_SF,
		flags & X86_EFLAGS_PF, less,  less || zero,
	};

	return tests[code >> 1] != (code & 1);
}

static unsigned long register_of(const struct fbt_site *site, struct pt_regs *regs)
{
	return regs_get_register(regs, register_offsets[site->operand]);
}

/* Always by int3, which leaves room on the stack for a return address. */
static void handle_spot(const struct fbt_spot *spot, struct pt_regs *regs, u32 context)
{
	const struct fbt_site *site = &spot->site;
	unsigned long next = site->addr + site->length, destination = site->resume;
	enum fbtrace_inner_kind kind = site->kind;

	if (kind == FBTRACE_INNER_CONDITIONAL && !condition_holds(site->operand, regs->flags))
		destination = 0;
	else if (kind == FBTRACE_INNER_JUMP_INDIRECT || kind == FBTRACE_INNER_CALL_INDIRECT)
		destination = register_of(site, regs);

	if (spot->inner->probe.kind == FBTRACE_KIND_INSTRUCTION)
		fbt_fire_instruction(spot, regs, context);
	else if (spot->planned != FBTRACE_ENGINE_JUMP)
		fbt_count_branch(spot->inner, site, destination, context);

	if (kind == FBTRACE_INNER_CALL || kind == FBTRACE_INNER_CALL_INDIRECT)
		int3_emulate_push(regs, next);
	regs->ip = destination || kind != FBTRACE_INNER_CONDITIONAL ? destination : next;
}

/* Returns where to go on. */
static unsigned long handle_site(const struct fbt_site *site, struct pt_regs *regs, u32 context)
{
	unsigned long *sp = (unsigned long *)regs->sp;

	if (READ_ONCE(site->boundary->entry) == site)
		fbt_fire_entry(site->boundary, FBT_ARGS(regs), FBT_STAND(regs), context);
	if (!fbt_site_is_exit(site))
		return site->resume;
	if (!fbt_site_is_tail(site)) {
		const u64 results[] = { regs->ax, regs->dx };

		fbt_fire_return(site, results, FBT_STAND(regs), context);
		return site->resume;
	}

	if (site->kind == FBTRACE_SITE_TAIL_CONDITIONAL &&
	    !condition_holds(site->operand, regs->flags)) {
		fbt_count_tail(site, 0, context);
		return site->addr + site->length;
	}
	fbt_fire_tail(site, sp, context);
	return site->kind == FBTRACE_SITE_TAIL_INDIRECT ? register_of(site, regs) : site->resume;
}

static noinline int handle_trap(struct pt_regs *regs, unsigned long addr, u32 context)
{
	const struct fbt_site *site;

	/* The byte may be restored by now, so go by what the site has ever been. */
	site = fbt_site_find(addr);
	if (likely(site && READ_ONCE(site->was_patched))) {
		if (unlikely(fbt_site_is_spot(site))) {
			if (regs->ip == addr) /* an invalid opcode */
				return NOTIFY_DONE;
			handle_spot(fbt_spot_of(site), regs, context);
			return NOTIFY_STOP;
		}
		/*
		 * Kernels differ on whether to unwind a trap by this address or the
		 * one before. Within a slot, both say what is true: the frame is empty.
		 */
		WRITE_ONCE(regs->ip, (unsigned long)fbt_slots + FBT_SLOT_SIZE / 2);
		regs->ip = handle_site(site, regs, context);
		return NOTIFY_STOP;
	}
	if (addr == (unsigned long)fbt_lock_trial_site) {
		regs->ax = true;
		regs->ip = addr + 1;
		return NOTIFY_STOP;
	}
	return NOTIFY_DONE;
}

/* A plain entry that the last verdict covers is dealt with here, with no frame to build. */
static __always_inline bool enter_fast(struct pt_regs *regs, unsigned long addr, u32 context)
{
	const struct fbt_site *site = fbt_site_find(addr);
	const struct fbt_enabling *sole;

	if (unlikely(!site || site->kind > FBTRACE_SITE_BRANCH ||
		     READ_ONCE(site->boundary->entry) != site))
		return false;
	sole = READ_ONCE(site->boundary->probes[FBTRACE_ENTRY].sole);
	if (!fbt_write_plainly(sole, FBTRACE_ENTRY, 0, FBT_ARGS(regs), (unsigned long *)regs->sp,
			       context))
		return false;
	regs->ip = site->resume;
	this_cpu_inc(*sole->hits);
	return true;
}

static int on_exception(struct notifier_block *block, unsigned long event, void *data)
{
	const struct die_args *args = data;
	struct pt_regs *regs = args->regs;
	unsigned long addr;
	u32 context = fbt_context();

	if (likely(event == DIE_INT3)) {
		addr = regs->ip - 1;
		context -= FBT_INT3_CONTEXT;
	} else if (event == DIE_TRAP && args->trapnr == X86_TRAP_UD) {
		addr = regs->ip;
	} else {
		return NOTIFY_DONE;
	}
	/* No site has an address that user space can run. */
	return likely(enter_fast(regs, addr, context)) ? NOTIFY_STOP :
							 handle_trap(regs, addr, context);
}

/* Notifiers that run before ours cannot be probed, so let there be few. */
struct notifier_block fbt_trap_notifier = {
	.notifier_call = on_exception,
	.priority = INT_MAX,
};
