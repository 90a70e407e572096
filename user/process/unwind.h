/* SPDX-License-Identifier: GPL-2.0 */
/* From a copy of the top of a user stack to its frames. */
#ifndef PROCESS_UNWIND_H
#define PROCESS_UNWIND_H

#include <fbtrace/field.h>

#include "process/user_symbols.h"

struct unwinding {
	struct user_symbols *symbols;
	u32 pid;
	u64 time; /* the kernel's CLOCK_MONOTONIC */
	const struct fbtrace_field *sample;
};

/* Stores up to @capacity addresses, innermost first, and says in @is_cut whether there were more. */
size_t unwind_sample(const struct unwinding *unwinding, u64 *addresses, size_t capacity,
		     bool *is_cut);

#endif
