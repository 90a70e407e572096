// SPDX-License-Identifier: GPL-2.0
#include "fire/spot.h"
#include "fire/fire.h"
#include "fire/verdict.h"

/* As a stub does, this counts even the calls that fbtrace itself makes. */
void fbt_count_branch(const struct fbt_inner *inner, const struct fbt_site *site, u64 destination,
		      u32 context)
{
	if (!raw_cpu_read(fbt_gates[inner->gate]))
		return;
	if (destination)
		this_cpu_inc(inner->counts[site->branch].taken);
	else
		this_cpu_inc(inner->counts[site->branch].not_taken);
	if (inner->probe.kind == FBTRACE_KIND_PATH) {
		const struct fbt_event event = {
			.kind = FBTRACE_KIND_PATH,
			.values = &destination,
			.nr_values = 1,
			.function = site->boundary->addr,
			.ip = site->addr,
			.tag_step = FBTRACE_TAG(site->branch, 0),
			.context = context,
		};

		fbt_fire(&inner->probe, &event);
	}
}

void fbt_fire_instruction(const struct fbt_spot *spot, const struct pt_regs *regs, u32 context)
{
	const u64 values[FBTRACE_MAX_ARG_WORDS] = {
		regs->di,  regs->si,  regs->dx,	 regs->cx,  regs->r8,  regs->r9,
		regs->ax,  regs->bx,  regs->bp,	 regs->sp,  regs->r10, regs->r11,
		regs->r12, regs->r13, regs->r14, regs->r15,
	};
	const struct fbt_event event = {
		.kind = FBTRACE_KIND_INSTRUCTION,
		.values = values,
		.nr_values = ARRAY_SIZE(values),
		.function = spot->site.boundary->addr,
		.ip = spot->site.addr,
		.sp = (unsigned long *)regs->sp,
		.regs = regs,
		.frameless_words = spot->frameless_words,
		.context = context,
	};

	fbt_fire(&spot->inner->probe, &event);
}
