/* SPDX-License-Identifier: GPL-2.0 */
/* Where native code lives, and the loads that it calls: only these can fault. */
#include <linux/objtool.h>
#include <asm/asm.h>

#include "compat/asm.h"
#include "fire/native.h"

	.text

.macro LOAD size, insn, to
SYM_FUNC_START(fbt_load_\size\()_function)
SYM_INNER_LABEL(fbt_load_\size, SYM_L_GLOBAL)
	ANNOTATE_NOENDBR
	cmpq	$FBT_LOAD_LIMIT, %rdi
	jge	2f
1:	\insn	(%rdi), \to
	xorl	%edi, %edi
	RET
2:	movl	$1, %edi
	RET
	_ASM_EXTABLE(1b, 2b)
SYM_FUNC_END(fbt_load_\size\()_function)
.endm

LOAD 1, movzbl, %eax
LOAD 2, movzwl, %eax
LOAD 4, movl, %eax
LOAD 8, movq, %rax

EMPTY_TEXT fbt_arena, FBT_ARENA_SIZE
