/* SPDX-License-Identifier: GPL-2.0 */
#ifndef FBT_COMPAT_ASM_H
#define FBT_COMPAT_ASM_H

#include <linux/linkage.h>
#include <asm/nospec-branch.h>
#include <asm/percpu.h>
#include <asm/unwind_hints.h>

#if !defined(CONFIG_CALL_DEPTH_TRACKING) && !defined(CONFIG_MITIGATION_CALL_DEPTH_TRACKING)
#undef CALL_DEPTH_ACCOUNT
#define CALL_DEPTH_ACCOUNT
#endif
#ifndef CONFIG_X86_KERNEL_IBT
#undef ANNOTATE_NOENDBR
#define ANNOTATE_NOENDBR
#endif
#ifndef RET
#define RET ret
#endif

/* compat.h checks the offsets. */
#ifdef FBT_HAVE_PCPU_HOT
#define FBT_CURRENT PER_CPU_VAR(pcpu_hot)
#define FBT_PREEMPT_COUNT PER_CPU_VAR(pcpu_hot + 8)
#else
#define FBT_CURRENT PER_CPU_VAR(current_task)
#define FBT_PREEMPT_COUNT PER_CPU_VAR(__preempt_count)
#endif

/* clang-format off */

/*
 * Room for code that is written later. To objtool it is one function that never
 * touches the stack, so the unwinder finds the return address on top. Long nops
 * keep the number of instructions that objtool must read down.
 */
.macro EMPTY_TEXT name, size
	.balign	64
SYM_FUNC_START(\name)
	ANNOTATE_NOENDBR
	.rept	(\size + 11) / 12
	.byte	0x66, 0x66, 0x66, 0x2e, 0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00
	.endr
	RET
SYM_FUNC_END(\name)
.endm

#endif
