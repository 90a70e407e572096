/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Each trampoline saves the registers that are live at its kind of site and
 * leaves through the kernel's RET, so the active return mitigation applies and
 * calls and returns stay balanced. Flags are dead at a function boundary.
 */
#include "compat/asm.h"
#include "fire/jump.h"

	.text

.macro PUSH_ALL regs:vararg
	.irp reg, \regs
	pushq	%\reg
	.endr
.endm

.macro POP_ALL regs:vararg
	.irp reg, \regs
	popq	%\reg
	.endr
.endm

/* ftrace makes the function's first instruction a call to this. */
SYM_FUNC_START(fbt_entry_trampoline)
	CALL_DEPTH_ACCOUNT
	PUSH_ALL rax, r9, r8, rcx, rdx, rsi, rdi
	movq	%rsp, %rdi
	call	fbt_jump_entry
	POP_ALL	rdi, rsi, rdx, rcx, r8, r9, rax
	RET
SYM_FUNC_END(fbt_entry_trampoline)

/* A return site's slot jumps here with the site in %rdi. */
SYM_FUNC_START(fbt_return_trampoline)
	PUSH_ALL rdx, rax
	movq	%rsp, %rsi
	call	fbt_jump_return
	POP_ALL	rax, rdx
	RET
SYM_FUNC_END(fbt_return_trampoline)

/* A tail call's slot calls this. Any scratch register may hold the target. */
SYM_FUNC_START(fbt_tail_trampoline)
	CALL_DEPTH_ACCOUNT
	PUSH_ALL r11, r10, rax, r9, r8, rcx, rdx, rsi, rdi
	movq	%rsp, %rdi
	call	fbt_jump_tail
	POP_ALL	rdi, rsi, rdx, rcx, r8, r9, rax, r10, r11
	RET
SYM_FUNC_END(fbt_tail_trampoline)

/* Where a trapped return resumes. */
SYM_FUNC_START(fbt_plain_return)
	RET
SYM_FUNC_END(fbt_plain_return)

/* Two instructions that any CPU runs harmlessly if it wrongly takes the prefix. */
SYM_FUNC_START(fbt_lock_trial)
	xorl	%eax, %eax
SYM_INNER_LABEL(fbt_lock_trial_site, SYM_L_GLOBAL)
	ANNOTATE_NOENDBR
	.byte	0xf0
	pushq	%rbx
	popq	%rbx
	RET
SYM_FUNC_END(fbt_lock_trial)

/*
 * To objtool this is one function that never touches the stack, which is what
 * a slot looks like to the unwinder: the return address is on top. Long nops
 * keep the number of instructions that it must read down.
 */
	.balign	64
SYM_FUNC_START(fbt_slots)
	.rept	FBT_SLOTS * FBT_SLOT_SIZE / 12
	.byte	0x66, 0x66, 0x66, 0x2e, 0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00
	.endr
	RET
SYM_FUNC_END(fbt_slots)
