// SPDX-License-Identifier: GPL-2.0
#include <linux/compat.h>
#include <linux/nospec.h>

#include "fire/fire.h"
#include "fire/syscall.h"

#define MAX_EXECS 1024

struct fbt_syscall fbt_syscalls[FBT_ABIS][FBT_SYSCALLS];

/* Those in progress. With no room here, one is taken for whatever it comes back as. */
static struct exec {
	struct task_struct *task;
	const struct fbt_syscall *syscall;
} execs[MAX_EXECS];

void fbt_syscalls_reset(void)
{
	memset(execs, 0, sizeof(execs));
}

static noinline void note_exec(const struct fbt_syscall *syscall)
{
	struct exec *exec;

	for (exec = execs; exec < execs + MAX_EXECS; exec++) {
		if (!READ_ONCE(exec->task) && !cmpxchg(&exec->task, NULL, current)) {
			exec->syscall = syscall;
			return;
		}
	}
}

static noinline const struct fbt_syscall *recall_exec(const struct fbt_syscall *syscall)
{
	struct exec *exec;

	for (exec = execs; exec < execs + MAX_EXECS; exec++) {
		if (READ_ONCE(exec->task) == current) {
			syscall = exec->syscall;
			smp_store_release(&exec->task, NULL);
			break;
		}
	}
	return syscall;
}

/* The kernel looks only at the low half of the number. */
static __always_inline const struct fbt_syscall *syscall_of(u32 number)
{
	const struct fbt_syscall *syscall;

	if (unlikely(number >= FBT_SYSCALLS))
		return NULL;
	syscall = &fbt_syscalls[FBT_ABI_NATIVE][array_index_nospec(number, FBT_SYSCALLS)];
	if (unlikely(in_ia32_syscall()))
		syscall = &fbt_syscalls[FBT_ABI_IA32][array_index_nospec(number, FBT_SYSCALLS)];
	OPTIMIZER_HIDE_VAR(syscall); /* or it is worked out anew for each member */
	return syscall;
}

static __always_inline void fire(const struct fbt_syscall *syscall, enum fbtrace_point point,
				 struct pt_regs *regs, const u64 *values)
{
	const struct fbt_event event = {
		.kind = syscall->probes[point].kind,
		.values = values,
		.nr_values = point == FBTRACE_ENTRY ? FBTRACE_MAX_ARGS : FBTRACE_MAX_RESULTS,
		.function = (unsigned long)syscall,
		.sp = (unsigned long *)
			regs, /* the same at both ends, which is all that it is for */
		.return_probe = &syscall->probes[FBTRACE_RETURN],
	};
	unsigned long flags = fbt_interrupts_off();

	fbt_fire(&syscall->probes[point], &event);
	fbt_interrupts_restore(flags);
}

static noinline void fire_return(const struct fbt_syscall *syscall, struct pt_regs *regs,
				 long result)
{
	if (READ_ONCE(syscall->probes[FBTRACE_RETURN].first))
		fire(syscall, FBTRACE_RETURN, regs, (const u64[FBTRACE_MAX_RESULTS]){ result });
}

static noinline void enter(const struct fbt_syscall *syscall, struct pt_regs *regs)
{
	u64 values[] = { regs->di, regs->si, regs->dx, regs->r10, regs->r8, regs->r9 };

	if (unlikely(in_ia32_syscall()))
		fbt_copy_words(values,
			       (const u64[]){ (u32)regs->bx, (u32)regs->cx, (u32)regs->dx,
					      (u32)regs->si, (u32)regs->di, (u32)regs->bp },
			       ARRAY_SIZE(values));
	fire(syscall, FBTRACE_ENTRY, regs, values);
	if (unlikely(syscall->is_exec))
		note_exec(syscall);
	else if (unlikely(syscall->is_sigreturn))
		fire_return(syscall, regs, 0);
}

/* Every system call of every task comes here, and most have no probe. */
void fbt_on_sys_enter(void *unused, struct pt_regs *regs, long number)
{
	const struct fbt_syscall *syscall = syscall_of(number);

	if (syscall && (READ_ONCE(syscall->probes[FBTRACE_ENTRY].first) || syscall->is_exec ||
			syscall->is_sigreturn))
		enter(syscall, regs);
}

void fbt_on_sys_exit(void *unused, struct pt_regs *regs, long result)
{
	const struct fbt_syscall *syscall = syscall_of(regs->orig_ax);

	if (!syscall || !(READ_ONCE(syscall->probes[FBTRACE_RETURN].first) || syscall->is_exec) ||
	    syscall->is_sigreturn)
		return;
	/* All of an address is its value, even from 2G on. */
	if (in_ia32_syscall())
		result = IS_ERR_VALUE((long)(int)result) ? (long)(int)result : (long)(u32)result;
	fire_return(unlikely(syscall->is_exec) ? recall_exec(syscall) : syscall, regs, result);
}
