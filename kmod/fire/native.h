/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's side of <core/native.h>. The code is in native.S. */
#ifndef FBT_FIRE_NATIVE_H
#define FBT_FIRE_NATIVE_H

#define FBT_ARENA_SIZE (1 << 20)

/*
 * As a signed number, an address below this is the kernel's, or else not canonical.
 * A fault there is put right by the exception table alone. Above is the vsyscall
 * page, which the fault handler takes for user space.
 */
#define FBT_LOAD_LIMIT (-(10 << 20) - 4096)

#ifndef __ASSEMBLY__

#include <asm/nospec-branch.h>

#include "core/host.h"

extern u8 fbt_arena[];

void fbt_load_1(void);
void fbt_load_2(void);
void fbt_load_4(void);
void fbt_load_8(void);

static __always_inline void fbt_call_native(const void *code, struct fbt_machine *machine)
{
	asm volatile(CALL_NOSPEC
		     : ASM_CALL_CONSTRAINT, [thunk_target] "+a"(code)
		     : "b"(machine)
		     : "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "cc", "memory");
}

#endif
#endif
