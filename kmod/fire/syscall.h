/* SPDX-License-Identifier: GPL-2.0 */
/* Firing system calls, from the two tracepoints that all of them pass. */
#ifndef FBT_FIRE_SYSCALL_H
#define FBT_FIRE_SYSCALL_H

#include <linux/ptrace.h>

#include "fire/probe.h"

/* More than either ABI has. */
#define FBT_SYSCALLS 1024

enum fbt_abi {
	FBT_ABI_NATIVE,
	FBT_ABI_IA32,
	FBT_ABIS
};

/* Its address stands for that of a function. */
struct fbt_syscall {
	struct fbt_probe probes[FBTRACE_POINTS];
	bool is_exec; /* it may come back as another, of either ABI */
	bool is_sigreturn; /* it comes back as none */
} __aligned(64); /* so that finding one takes no multiplying */

extern struct fbt_syscall fbt_syscalls[FBT_ABIS][FBT_SYSCALLS];

/* Comes before the two are registered. */
void fbt_syscalls_reset(void);
void fbt_on_sys_enter(void *unused, struct pt_regs *regs, long number);
void fbt_on_sys_exit(void *unused, struct pt_regs *regs, long result);

#endif
