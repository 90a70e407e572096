/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What XRay's sleds lead to. A handler is ordinary C, and the code around a sled expects no call. */

#define SAVED_RDI -24
#define SAVED_RAX -16

.macro BEGIN name
	.globl	\name
	.type	\name, @function
	.p2align 4
\name:	.cfi_startproc
	pushq	%rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	movq	%rsp, %rbp
	.cfi_def_cfa_register %rbp
	pushfq
	.irp	reg, rax, rdi, rsi, rdx, rcx, r8, r9, r10, r11
	pushq	%\reg
	.endr
	subq	$16 * 16, %rsp
	andq	$-16, %rsp
	.irp	n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	movaps	%xmm\n, 16 * \n(%rsp)
	.endr
.endm

.macro END name, function
	call	\function
	.irp	n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	movaps	16 * \n(%rsp), %xmm\n
	.endr
	leaq	-10 * 8(%rbp), %rsp
	.irp	reg, r11, r10, r9, r8, rcx, rdx, rsi, rdi, rax
	popq	%\reg
	.endr
	popfq
	popq	%rbp
	.cfi_def_cfa %rsp, 8
	ret
	.cfi_endproc
	.size	\name, . - \name
.endm

/* @sp is where the function's return address lies. An exit's sled jumps here, and the others call. */
.macro AT_CALL name, kind, value, sp
	BEGIN	\name
	movl	%r10d, %edi
	movl	$\kind, %esi
	movq	\value(%rbp), %rdx
	leaq	\sp(%rbp), %rcx
	END	\name, fbtrace_xray_call
.endm

	.text
	AT_CALL	fbtrace_xray_entry, 0, SAVED_RDI, 16
	AT_CALL	fbtrace_xray_exit, 1, SAVED_RAX, 8
	AT_CALL	fbtrace_xray_tail, 2, SAVED_RAX, 16
	AT_CALL	fbtrace_xray_argument, 3, SAVED_RDI, 16

	BEGIN	__xray_CustomEvent
	END	__xray_CustomEvent, fbtrace_xray_custom
	BEGIN	__xray_TypedEvent
	END	__xray_TypedEvent, fbtrace_xray_typed

	.section .note.GNU-stack, "", @progbits
