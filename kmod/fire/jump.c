// SPDX-License-Identifier: GPL-2.0
/* Where the jump engine's trampolines enter C. */
#include "fire/fire.h"
#include "fire/jump.h"

static DEFINE_PER_CPU(u64, stray_calls);

/* The paravirtual forms leave nops behind, and only Xen PV needs them. */
static __always_inline unsigned long interrupts_off(void)
{
	unsigned long flags = native_save_fl();

	native_irq_disable();
	return flags;
}

static __always_inline void interrupts_restore(unsigned long flags)
{
	if (likely(flags & X86_EFLAGS_IF))
		native_irq_enable();
}

void fbt_jump_entry(struct fbt_entry_frame *frame)
{
	const struct fbt_site *site;
	unsigned long flags;

	flags = interrupts_off();
	site = fbt_site_find(frame->ip - FBT_JUMP_SIZE);
	/* Under a livepatch, ftrace has us return to the replacement instead. */
	if (likely(site && site->kind == FBTRACE_SITE_FENTRY))
		fbt_fire_entry(site->taps, frame->args, &frame->return_address, fbt_context());
	else
		this_cpu_inc(stray_calls);
	interrupts_restore(flags);
}

void fbt_jump_ftrace_entry(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			   struct ftrace_regs *fregs)
{
	/* Only the arguments and the stack pointer are filled in. */
	const struct pt_regs *regs = (const struct pt_regs *)fregs;
	const u64 args[] = { regs->di, regs->si, regs->dx, regs->cx, regs->r8, regs->r9 };
	const struct fbt_site *site;
	unsigned long flags;

	flags = interrupts_off();
	site = fbt_site_find(ip);
	if (likely(site))
		fbt_fire_entry(site->taps, args, (unsigned long *)regs->sp, fbt_context());
	interrupts_restore(flags);
}

void fbt_jump_return(const struct fbt_site *site, struct fbt_return_frame *frame)
{
	unsigned long flags;

	flags = interrupts_off();
	fbt_fire_return(site, frame->results, &frame->return_address, fbt_context());
	interrupts_restore(flags);
}

void fbt_jump_tail(struct fbt_tail_frame *frame)
{
	const s32 *addr = (const s32 *)(frame->ip - FBT_JUMP_SIZE + FBT_SLOT_SITE_OFFSET);
	const struct fbt_site *site;
	unsigned long flags;

	flags = interrupts_off();
	/* All text is in the top two gigabytes, so extending the sign restores it. */
	site = fbt_site_find(*addr);
	if (likely(site))
		fbt_fire_tail(site, &frame->return_address, fbt_context());
	interrupts_restore(flags);
}

u64 fbt_stray_calls(void)
{
	u64 total = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		total += READ_ONCE(per_cpu(stray_calls, cpu));
	return total;
}
