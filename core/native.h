/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Compiles a verified program to x86-64 that does just what the interpreter would.
 *
 * It is called with the machine in %rbx, may change any register that a C function
 * may, and starts with an ENDBR. It never moves the stack pointer, and holds no
 * return and no indirect branch. So all of it unwinds as a function's first byte
 * does, and whatever a CPU needs done to a return is done in one place, by the host.
 */
#ifndef FBT_CORE_NATIVE_H
#define FBT_CORE_NATIVE_H

#include "core/host.h"

#define FBT_LOAD_SIZES 4

/* All of its code, and the core's, is within two gigabytes of the program. */
struct fbt_native_host {
	unsigned long leave; /* just returns */
	/*
	 * Each reads 2^index bytes at %rdi into %rax, and clears %edi. It may give up for any
	 * reason, and then does not. No flag could tell that: a return thunk may change them.
	 */
	unsigned long loads[FBT_LOAD_SIZES];
	u32 in_task
		[FBTRACE_VARIABLES]; /* the offset of a u32 in machine->task; or 0, to be asked */
	u32 name_in_task; /* where all FBTRACE_TASK_NAME_SIZE bytes of that are */
	const char *literals;
	u32 first_output;
};

/* Set the first three. */
struct fbt_native {
	const struct fbt_native_host *host;
	const struct fbtrace_insn *start;
	u32 *places; /* room for FBTRACE_MAX_RUN */
	u32 hot_size;
};

/* Returns the size that the second then writes, for running at @addr. */
u32 fbt_native_measure(struct fbt_native *native);
void fbt_native_assemble(const struct fbt_native *native, u8 *bytes, unsigned long addr);

#endif
