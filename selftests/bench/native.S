/* SPDX-License-Identifier: GPL-2.0 */
/* The module's fast path around an empty function, in user space, where it cannot mask interrupts. */
#define FBT_CURRENT %gs:0
#define FBT_PREEMPT_COUNT %gs:8
#define FBT_CONTEXT_BITS 0xff0100
#define FBT_BUSY %gs:12
#define IRQS_OFF
#define IRQS_ON
#define RET ret
#include "fire/fast.h"

	.text
	.globl	unprobed, two_clock_reads, probed, probed_after_nop

	.balign	64
unprobed:
	nopl	0(%rax, %rax, 1)
	leaq	(%rdi, %rsi), %rax
	ret

	.balign	64
two_clock_reads:
	rdtsc
	rdtsc
	leaq	(%rdi, %rsi), %rax
	ret

	.balign	64
probed:
	call	entry_trampoline
probed_after_nop:
	leaq	(%rdi, %rsi), %rax
	jmp	slot

	.balign	64
slot:
	movabsq	$return_site, %rdi
	jmp	return_trampoline

	.balign	64
entry_trampoline:
	FAST_ENTRY
	popq	%r11
	pushq	%rdi
	pushq	%rsi
	call	slow_entry
	popq	%rsi
	popq	%rdi
	ret

	.balign	64
return_trampoline:
	FAST_RETURN
	popq	%rcx
	pushq	%rax
	movq	%rax, %rdi
	call	slow_return
	popq	%rax
	ret

	.comm	fbt_no_enabling, 8

	.section .note.GNU-stack, "", @progbits
