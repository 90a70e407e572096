// SPDX-License-Identifier: GPL-2.0
#include "fire/fire.h"
#include "fire/point.h"

/* The data takes the first register, so the sixth parameter is the first on the stack. */
#define IN_REGISTERS (FBTRACE_MAX_ARGS - 1)

void fbt_on_tracepoint(void *probe, u64 first, u64 second, u64 third, u64 fourth, u64 fifth)
{
	unsigned long *sp = (unsigned long *)__builtin_frame_address(0) + 1;
	/* A plain enabling copies up to six. The caller's own frame is there, if no more are. */
	const u64 values[] = { first, second, third, fourth, fifth, READ_ONCE_NOCHECK(sp[1]) };
	const struct fbt_event event = {
		.kind = FBTRACE_KIND_POINT,
		.values = values,
		.nr_values = IN_REGISTERS,
		.ip = _RET_IP_,
		.sp = sp,
		.bp = sp - 1,
		.context = fbt_context(),
	};
	unsigned long flags = fbt_interrupts_off();

	fbt_fire(probe, &event);
	fbt_interrupts_restore(flags);
}

void fbt_fire_timer(const struct fbt_probe *probe, const struct pt_regs *regs, bool is_profile)
{
	bool in_kernel = regs && !user_mode((struct pt_regs *)regs);
	const u64 values[FBTRACE_MAX_ARGS] = { in_kernel ? regs->ip : 0,
					       regs && !in_kernel ? regs->ip : 0 };
	const struct fbt_event event = {
		.kind = FBTRACE_KIND_POINT,
		.values = values,
		.nr_values = ARRAY_SIZE(values),
		.ip = values[0],
		.sp = in_kernel ? (unsigned long *)regs->sp : NULL,
		.regs = regs,
		.context = fbt_context(),
		.ignores_scope = !is_profile,
	};

	fbt_fire(probe, &event);
}

void fbt_fire_bookend(const struct fbt_probe *probe)
{
	const u64 values[FBTRACE_MAX_ARGS] = {};
	const struct fbt_event event = {
		.kind = FBTRACE_KIND_POINT,
		.values = values,
		.nr_values = ARRAY_SIZE(values),
		.ignores_scope = true,
		.is_bookend = true,
	};
	unsigned long flags = fbt_interrupts_off();

	fbt_fire(probe, &event);
	fbt_interrupts_restore(flags);
}
