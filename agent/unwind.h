/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Leads libgcc's unwinder, which a signal handler may start anywhere, back to the program's code. */
#ifndef AGENT_UNWIND_H
#define AGENT_UNWIND_H

#include "agent/seat.h"

/* At the entry of _Unwind_Find_FDE(). Sets %rax to its result, or to 0 if it is to go on. */
void hook_unwinder(struct regs *regs);

#endif
