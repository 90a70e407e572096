/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * What GCC calls under -mfentry and -minstrument-return. Every register is live, and the flags
 * are not. They have no type and no unwind data, so that fbtrace takes them for no function.
 */
#define RET 0xc3
#define REP_RET 0xc3f3

.macro HOOK name, kind, value
	.globl	\name
	.p2align 4
\name:	cmpb	$0, fbtrace_is_on(%rip)
	jne	1f
	ret
1:	.irp	reg, rax, rdi, rsi, rdx, rcx, r8, r9, r10, r11
	pushq	%\reg
	.endr
	movq	%\value, %rdx
	movq	9 * 8(%rsp), %rdi
	leaq	10 * 8(%rsp), %rsi
	movl	$\kind, %ecx
	.if	\kind
	/* GCC calls it before a tail call too, when there is no result yet. */
	cmpb	$RET, (%rdi)
	je	2f
	cmpw	$REP_RET, (%rdi)
	je	2f
	incl	%ecx
	.endif
2:	call	fbtrace_record
	.irp	reg, r11, r10, r9, r8, rcx, rdx, rsi, rdi, rax
	popq	%\reg
	.endr
	ret
.endm

	.text
	HOOK	__fentry__, 0, rdi
	HOOK	__return__, 1, rax

	.section .note.GNU-stack, "", @progbits
