/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Reading the program's memory where that may not be there. A fault would be the program's. */
#ifndef AGENT_READ_H
#define AGENT_READ_H

#include "agent/seat.h"

/* Returns how many bytes it could read. */
u64 read_some(struct thread *thread, const struct regs *regs, void *to, u64 addr, u64 size);

static inline bool read_all(struct thread *thread, const struct regs *regs, void *to, u64 addr,
			    u64 size)
{
	return read_some(thread, regs, to, addr, size) == size;
}

#endif
