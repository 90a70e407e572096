/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Each trampoline saves the registers that are live at its kind of site and
 * leaves through the kernel's RET, so the active return mitigation applies and
 * calls and returns stay balanced. Flags are dead at a function boundary.
 */
#include <linux/objtool.h>
#include <asm/frame.h>

#include "compat/asm.h"
#include "fire/jump.h"

#define FBT_CONTEXT_BITS fbt_context_bits
#define FBT_BUSY PER_CPU_VAR(fbt_busy)
#define IRQS_OFF cli
#define IRQS_ON sti
#include "fire/fast.h"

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

/*
 * A function that calls a trampoline has no frame of its own at that moment, so a
 * walk of the frame pointers would miss its caller. These make it one, around the
 * true return address, and then the trampoline's. They change no register.
 */
.macro BEGIN_FRAMES
#ifdef CONFIG_FRAME_POINTER
	pushq	(%rsp)
	movq	%rbp, 8(%rsp)
	leaq	8(%rsp), %rbp
	FRAME_BEGIN
#endif
.endm

.macro END_FRAMES
#ifdef CONFIG_FRAME_POINTER
	FRAME_END
	movq	(%rbp), %rbp
	popq	(%rsp)
#endif
.endm

.macro MAKES_FRAMES name
#ifdef CONFIG_FRAME_POINTER
	STACK_FRAME_NON_STANDARD \name\()_function
#endif
.endm

/* Only direct branches lead to these, which so have no use for an ENDBR. */
.macro TRAMPOLINE name
SYM_FUNC_START(\name\()_function)
SYM_INNER_LABEL(\name, SYM_L_GLOBAL)
	ANNOTATE_NOENDBR
.endm

/* The old flags are on top of the stack, and go inside the frames. */
.macro FINISH_ENTRY function
#ifdef CONFIG_FRAME_POINTER
	popq	%r11
	BEGIN_FRAMES
	pushq	%r11
#endif
	PUSH_ALL rbp, r9, r8, rcx, rdx, rsi, rdi
	movq	%rsp, %rdi
	movq	%r10, %rsi
	call	\function
	POP_ALL	rdi, rsi, rdx, rcx, r8, r9, rbp, r11
	END_FRAMES
	RET
.endm

.macro FINISH_RETURN function
#ifdef CONFIG_FRAME_POINTER
	popq	%rcx
	FRAME_BEGIN
	pushq	%rcx
#endif
	PUSH_ALL rbp, rdx, rax
	movq	%rsp, %rsi
	movq	%r10, %rdx
	call	\function
#ifdef CONFIG_FRAME_POINTER
	/* It has not changed, and objtool would take a pop of it for the end of the frame. */
	POP_ALL	rax, rdx, rcx, rcx
#else
	POP_ALL	rax, rdx, rbp, rcx
#endif
	FRAME_END
	RET
.endm

/* ftrace makes the function's first instruction a call to this. */
TRAMPOLINE fbt_entry_trampoline
	CALL_DEPTH_ACCOUNT
	FAST_ENTRY
	cmpq	$fbt_no_enabling, %r10
	je	.Lseveral_entries
	FINISH_ENTRY fbt_jump_entry
.Lseveral_entries:
	FAST_ENTRIES
	FINISH_ENTRY fbt_jump_entry_from
SYM_FUNC_END(fbt_entry_trampoline_function)
MAKES_FRAMES fbt_entry_trampoline

/* A return site's slot jumps here with the site in %rdi. */
TRAMPOLINE fbt_return_trampoline
	FAST_RETURN
	cmpq	$fbt_no_enabling, %r10
	je	.Lseveral_returns
	FINISH_RETURN fbt_jump_return
.Lseveral_returns:
	FAST_RETURNS
	FINISH_RETURN fbt_jump_return_from
SYM_FUNC_END(fbt_return_trampoline_function)

/* The slot of a tail call to a C function calls this. */
TRAMPOLINE fbt_tail_trampoline
	CALL_DEPTH_ACCOUNT
	BEGIN_FRAMES
	PUSH_ALL r9, r8, rcx, rdx, rsi, rdi
	leaq	6 * 8(%rsp), %rdi
	call	fbt_jump_tail
	POP_ALL	rdi, rsi, rdx, rcx, r8, r9
	END_FRAMES
	RET
SYM_FUNC_END(fbt_tail_trampoline_function)
MAKES_FRAMES fbt_tail_trampoline

/* Any other may keep its target, or anything else, in any scratch register. */
TRAMPOLINE fbt_any_tail_trampoline
	CALL_DEPTH_ACCOUNT
	BEGIN_FRAMES
	PUSH_ALL r11, r10, rax, r9, r8, rcx, rdx, rsi, rdi
	leaq	9 * 8(%rsp), %rdi
	call	fbt_jump_tail
	POP_ALL	rdi, rsi, rdx, rcx, r8, r9, rax, r10, r11
	END_FRAMES
	RET
SYM_FUNC_END(fbt_any_tail_trampoline_function)
MAKES_FRAMES fbt_any_tail_trampoline

/* Where a trapped return resumes. */
SYM_FUNC_START(fbt_plain_return)
	ANNOTATE_NOENDBR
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

EMPTY_TEXT fbt_slots, (FBT_SLOTS*FBT_SLOT_SIZE)
