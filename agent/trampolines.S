/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * What stubs call. Every register is live, and so are the flags.
 *
 * The fast path is for an event with no clause whose values are all in general
 * registers. Most of it runs while the CPU is still busy reading the TSC.
 */
#include "agent/layout.h"

/* From the stack pointer, once SAVE has run. */
#define SAVED_RCX 8
#define SAVED_RDX 16
#define SAVED_RAX 24
#define TAG 40
#define TARGET 48
#define SITE_SP (TAG + AGENT_STUB_FRAME)
/* The tool has read the block's lines last, on another CPU. */
#define AHEAD 512

	.section .header, "a"
	.globl	image
	.hidden	image
image:
	.irp	way, rdtscp, rdpid
	.long	slow - image
	.irp	count, 0, 1, 2, 3, 4, 5, 6
	.long	entry_\way\()_\count - image
	.endr
	.irp	count, 0, 1, 2
	.long	exit_\way\()_\count - image
	.endr
	.long	count_known_target - image
	.endr
	.long	start - image, agent_compile - image, agent_thread_size - image
	.long	nobody - image
	.org	4096

	.text

/* A signal handler may unwind from any instruction. */
.macro PUSH_WORD from
	pushq	\from
	.cfi_adjust_cfa_offset 8
.endm

.macro POP_WORD to
	popq	\to
	.cfi_adjust_cfa_offset -8
.endm

/* It may need any register: longjmp() and vfork() keep their return address in one. */
.macro PUSH reg
	PUSH_WORD \reg
	.cfi_rel_offset \reg, 0
.endm

.macro POP reg
	POP_WORD \reg
	.cfi_restore \reg
.endm

/* LAHF and SETO keep every flag that arithmetic changes, at a fraction of the cost of POPF. */
.macro SAVE
	PUSH	%rax
	PUSH	%rdx
	PUSH	%rcx
	lahf
	seto	%al
	PUSH_WORD %rax
.endm

.macro RESTORE
	POP_WORD %rax
	addb	$0x7f, %al
	sahf
	POP	%rcx
	POP	%rdx
	POP	%rax
.endm

/* Leaves %rcx at the record, with its header written. */
.macro BEGIN_RECORD way
	.cfi_startproc
	SAVE
	cmpq	$0, %gs:SEAT_BUSY
	jne	not_fast
	movq	%rsp, %gs:SEAT_BUSY
	.ifc	\way, rdpid
	rdtsc
	rdpid	%rcx
	.else
	rdtscp
	.endif
	cmpq	%gs:SEAT_CPU, %rcx
	jne	not_fast_after_all
	movq	%gs:SEAT_HEAD, %rcx
	cmpq	%gs:SEAT_LIMIT, %rcx
	jae	not_fast_after_all
	prefetchw AHEAD(%rcx)
	movl	%eax, 4(%rcx)
	leaq	SITE_SP(%rsp), %rax
	movq	%rax, 8(%rcx)
	movw	%dx, 14(%rcx)
	movl	TAG(%rsp), %eax
	movl	%eax, (%rcx)
.endm

/* Stores value @index, unless there are no more than that many. */
.macro VALUE index, count, from
	.if	\index < \count
	movq	\from, %rax
	movq	%rax, 16 + 8 * \index(%rcx)
	.endif
.endm

.macro END_RECORD count
	addq	$16 + 8 * (\count), %rcx
	movq	%rcx, %gs:SEAT_HEAD
	movq	%gs:SEAT_BLOCK, %rax
	movq	%rcx, (%rax)
	movq	$0, %gs:SEAT_BUSY
	RESTORE
	ret
	.cfi_endproc
.endm

	.irp	way, rdtscp, rdpid
	.irp	count, 0, 1, 2, 3, 4, 5, 6
	.balign	64
entry_\way\()_\count:
	BEGIN_RECORD \way
	VALUE	0, \count, %rdi
	VALUE	1, \count, %rsi
	VALUE	2, \count, SAVED_RDX(%rsp)
	VALUE	3, \count, SAVED_RCX(%rsp)
	VALUE	4, \count, %r8
	VALUE	5, \count, %r9
	VALUE	\count, 7, SITE_SP(%rsp)
	END_RECORD (\count+1)
	.endr

	.irp	count, 0, 1, 2
	.balign	64
exit_\way\()_\count:
	BEGIN_RECORD \way
	VALUE	0, \count, SAVED_RAX(%rsp)
	VALUE	1, \count, SAVED_RDX(%rsp)
	END_RECORD \count
	.endr
	.endr

	.balign	64
count_known_target:
	.cfi_startproc
	SAVE
	movl	TAG(%rsp), %eax
	shrl	$8, %eax
	andl	$AGENT_MAX_BRANCHES - 1, %eax
	shlq	$4, %rax
	movq	%gs:SEAT_COUNTS, %rdx
	incq	(%rdx, %rax)

	shlq	$AGENT_KEY_SHIFT - 4, %rax
	xorq	TARGET(%rsp), %rax
	movabsq	$AGENT_HASH_FACTOR, %rcx
	imulq	%rax, %rcx
	shrq	$64 - AGENT_TARGET_BITS, %rcx
	shlq	$4, %rcx
	leaq	COUNTS_TARGETS(%rdx, %rcx), %rcx
1:	cmpq	%rax, (%rcx)
	jne	2f
	incq	8(%rcx)
	.cfi_remember_state
	RESTORE
	ret
	.cfi_restore_state
2:	addq	$16, %rcx
	cmpq	$0, -16(%rcx)
	jne	1b
	jmp	not_fast

not_fast_after_all:
	movq	$0, %gs:SEAT_BUSY
not_fast:
	RESTORE

/* Makes a struct regs. C keeps the registers that a caller may rely on. */
slow:
	pushfq
	.cfi_adjust_cfa_offset 8
	.irp	reg, r15, r14, r13, r12
	PUSH_WORD %\reg
	.endr
	.irp	reg, r11, r10, r9, r8
	PUSH	%\reg
	.endr
	PUSH_WORD %rax
	.irp	reg, rbp, rdi, rsi, rbx, rcx, rdx, rax
	PUSH	%\reg
	.endr
	cld
	movq	%rsp, %rdi
	call	agent_fire
	.irp	reg, rax, rdx, rcx, rbx, rsi, rdi, rbp
	POP	%\reg
	.endr
	POP_WORD %r8
	.irp	reg, r8, r9, r10, r11
	POP	%\reg
	.endr
	addq	$4 * 8, %rsp
	.cfi_adjust_cfa_offset -4 * 8
	popfq
	.cfi_adjust_cfa_offset -8
	ret
	.cfi_endproc

start:
	leaq	8 - AGENT_STUB_FRAME(%rsp), %rsp
	pushq	$AGENT_HOOK_LOADER << 8
	call	slow
	leaq	AGENT_STUB_FRAME(%rsp), %rsp
	jmp	*process + PROCESS_ENTRY(%rip)

	.globl	agent_no_load, agent_leave
agent_no_load:
	.cfi_startproc
	movl	$1, %edi
agent_leave:
	ret
	.cfi_endproc

/* A compiler's builtins for the flags come without unwind data. */
	.globl	agent_clear_id_flag
agent_clear_id_flag:
	.cfi_startproc
	pushfq
	.cfi_adjust_cfa_offset 8
	andl	$~ID_FLAG, (%rsp)
	popfq
	.cfi_adjust_cfa_offset -8
	ret
	.cfi_endproc

/* Never runs. An unwinder that is given its description stops. */
	.globl	agent_dead_end
agent_dead_end:
	.cfi_startproc
	.cfi_undefined %rip
	int3
	.cfi_endproc

	.section .note.GNU-stack, "", @progbits
