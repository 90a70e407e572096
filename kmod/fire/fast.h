/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The jump engine's fast path: an enabling with no clauses, and a verdict of the
 * slow path that covers this task and context. It is fbt_fire_plainly in
 * assembly, saving only what it uses. Where anything is amiss it falls out into
 * C, with the live registers as it found them, an enabling in %r10, the old
 * flags on the stack, and interrupts still off.
 *
 * Nothing here is locked or serialising, every return matches its call, and
 * the only line that another CPU ever reads is that of the published head.
 *
 * This also assembles on the host, given FBT_CURRENT, FBT_PREEMPT_COUNT,
 * FBT_CONTEXT_BITS, FBT_BUSY, IRQS_OFF, IRQS_ON and RET.
 */
#include "fire/layout.h"

/* clang-format off */

/* Takes the enabling in %r10, and leaves its sink's state for this CPU at %gs:(%r11). */
.macro CHECK_VERDICT scratch, scratch32, other_task, other_context
	movq	ENABLING_PLAIN_CPUS(%r10), %r11
	movq	FBT_CURRENT, \scratch
	cmpq	%gs:CPU_TASK(%r11), \scratch
	jne	\other_task
	movl	FBT_PREEMPT_COUNT, \scratch32
	andl	$FBT_CONTEXT_BITS, \scratch32
	orl	FBT_BUSY, \scratch32		/* no verdict has these bits */
	cmpl	%gs:CPU_RECORD_IN(%r11), \scratch32
	jne	\other_context
.endm

/*
 * Leaves the delta in %eax and the head in \head. C takes over each time that
 * the clock's high half moves on. In an encrypted guest RDTSC may trap into
 * probed code, so the lane is read after it.
 */
.macro CLAIM_ROOM head, rare
	rdtsc
	cmpl	%gs:CPU_TIME + 4(%r11), %edx
	jne	\rare
	subl	%gs:CPU_TIME(%r11), %eax
	jb	\rare
	movq	%gs:CPU_HEAD(%r11), \head
	cmpq	%gs:CPU_LIMIT(%r11), \head
	jae	\rare
	addl	%eax, %gs:CPU_TIME(%r11)
.endm

/* Takes the new head in %rax. On x86, a plain store is barrier B of <fbtrace/ring.h>. */
.macro PUBLISH
	movq	%rax, %gs:CPU_HEAD(%r11)
	movq	%gs:CPU_CONTROL(%r11), %rdx
	movq	%rax, (%rdx)
.endm

.macro COUNT_HIT scratch
	movq	ENABLING_HITS(%r10), \scratch
	incq	%gs:(\scratch)
.endm

.macro SAVE_IRQS
	pushfq
	IRQS_OFF
.endm

.macro RESTORE_IRQS scratch, second_byte
	popq	\scratch
	testb	$(0x200 >> 8), \second_byte
	jz	.Lwere_off\@
	IRQS_ON
.Lwere_off\@:
.endm

/* Leaves the site in %r10. There is one for certain unless it goes to @further. */
.macro FIND_ENTRY further
	movq	8(%rsp), %rax
	movl	%eax, %r10d
	andl	$FBT_TABLE_MASK, %r10d
	movq	fbt_entry_table(%r10), %r10
	cmpq	SITE_RESUME(%r10), %rax
	jne	\further
.endm

/* Falls out if the call is from no site. */
.macro FIND_ENTRY_FURTHER found
.Lfurther\@:
	movq	SITE_NEXT(%r10), %r10
	cmpq	SITE_RESUME(%r10), %rax
	je	\found
	cmpq	$0, SITE_RESUME(%r10)
	jne	.Lfurther\@
.endm

/* Goes to @rare with %rdx still pushed. */
.macro WRITE_ENTRY rare
	pushq	%rdx
	CLAIM_ROOM %rdx, \rare
	shlq	$3, %rdx
	addq	%gs:CPU_LAP(%r11), %rdx

	/* The next record overwrites what the tag does not count. */
	movl	%eax, 4(%rdx)
	movq	%rdi, 8(%rdx)
	movq	%rsi, 16(%rdx)
	movq	(%rsp), %rax
	movq	%rax, 24(%rdx)
	movq	%rcx, 32(%rdx)
	movq	%r8, 40(%rdx)
	movq	%r9, 48(%rdx)
	movzbl	ENABLING_NR_VALUES(%r10), %eax
	pushq	24(%rsp)
	popq	8(%rdx, %rax, 8)
	movl	ENABLING_TAG(%r10), %eax
	movl	%eax, (%rdx)
	movzbl	%al, %eax
	addq	%gs:CPU_HEAD(%r11), %rax
	PUBLISH
	popq	%rdx
.endm

/* Goes to @rare with the results in %r8 and %r9. */
.macro WRITE_RETURN rare
	movq	%rax, %r8
	movq	%rdx, %r9
	CLAIM_ROOM %rcx, \rare
	movq	%gs:CPU_LAP(%r11), %rdx

	movl	%eax, 4(%rdx, %rcx, 8)
	movq	%r8, 8(%rdx, %rcx, 8)
	movq	%r9, 16(%rdx, %rcx, 8)
	movl	ENABLING_TAG(%r10), %eax
	addl	SITE_TAG_STEP(%rdi), %eax
	movl	%eax, (%rdx, %rcx, 8)
	movzbl	%al, %eax
	addq	%rcx, %rax
	PUBLISH
	movq	%r8, %rax
	movq	%r9, %rdx
.endm

/*
 * Called from ftrace's nop. There %r10 and %r11 are free, and with no SSE so is %rax.
 * Falls out with the sole enabling, or else fbt_no_enabling.
 */
.macro FAST_ENTRY
	SAVE_IRQS
	FIND_ENTRY .Lentry_further
.Lentry_found:
	movq	SITE_SIZE + BOUNDARY_ENTRY + PROBE_SOLE(%r10), %r10
	CHECK_VERDICT %rax, %eax, .Lentry_slow, .Lentry_other_context
	WRITE_ENTRY .Lentry_rare
.Lentry_done:
	COUNT_HIT %rax
.Lentry_leave:
	RESTORE_IRQS %rax, %ah
	RET

.Lentry_other_context:
	cmpl	%gs:CPU_IGNORE_IN(%r11), %eax
	je	.Lentry_done
	jmp	.Lentry_slow
.Lentry_further:
	FIND_ENTRY_FURTHER .Lentry_found
	leaq	fbt_no_enabling(%rip), %r10
	jmp	.Lentry_slow
.Lentry_rare:
	popq	%rdx
.Lentry_slow:
.endm

/* Goes on from that where there is no sole enabling. Falls out with the first that is left. */
.macro FAST_ENTRIES
	FIND_ENTRY .Lentries_further
.Lentries_found:
	cmpb	$0, SITE_SIZE + BOUNDARY_ENTRY + PROBE_DETOURS(%r10)
	movq	SITE_SIZE + BOUNDARY_ENTRY + PROBE_FIRST(%r10), %r10
	jne	.Lentries_slow
	testq	%r10, %r10
	jz	.Lentry_leave
.Lentries_next:
	CHECK_VERDICT %rax, %eax, .Lentries_slow, .Lentries_other_context
	WRITE_ENTRY .Lentries_rare
.Lentries_done:
	COUNT_HIT %rax
	movq	ENABLING_NEXT(%r10), %r10
	testq	%r10, %r10
	jnz	.Lentries_next
	jmp	.Lentry_leave

.Lentries_other_context:
	cmpl	%gs:CPU_IGNORE_IN(%r11), %eax
	je	.Lentries_done
	jmp	.Lentries_slow
.Lentries_further:
	FIND_ENTRY_FURTHER .Lentries_found
	xorl	%r10d, %r10d
	jmp	.Lentries_slow
.Lentries_rare:
	popq	%rdx
.Lentries_slow:
.endm

/* Jumped to with the site in %rdi. Only %rax and %rdx are live. Falls out as the entry does. */
.macro FAST_RETURN
	SAVE_IRQS
	movq	SITE_BOUNDARY(%rdi), %r10
	movq	BOUNDARY_RETURN + PROBE_SOLE(%r10), %r10
	CHECK_VERDICT %rcx, %ecx, .Lreturn_slow, .Lreturn_other_context
	WRITE_RETURN .Lreturn_rare
.Lreturn_done:
	COUNT_HIT %rcx
.Lreturn_leave:
	RESTORE_IRQS %rcx, %ch
	RET

.Lreturn_other_context:
	cmpl	%gs:CPU_IGNORE_IN(%r11), %ecx
	je	.Lreturn_done
	jmp	.Lreturn_slow
.Lreturn_rare:
	movq	%r8, %rax
	movq	%r9, %rdx
.Lreturn_slow:
.endm

.macro FAST_RETURNS
	movq	SITE_BOUNDARY(%rdi), %r10
	cmpb	$0, BOUNDARY_RETURN + PROBE_DETOURS(%r10)
	movq	BOUNDARY_RETURN + PROBE_FIRST(%r10), %r10
	jne	.Lreturns_slow
	testq	%r10, %r10
	jz	.Lreturn_leave
.Lreturns_next:
	CHECK_VERDICT %rcx, %ecx, .Lreturns_slow, .Lreturns_other_context
	WRITE_RETURN .Lreturns_rare
.Lreturns_done:
	COUNT_HIT %rcx
	movq	ENABLING_NEXT(%r10), %r10
	testq	%r10, %r10
	jnz	.Lreturns_next
	jmp	.Lreturn_leave

.Lreturns_other_context:
	cmpl	%gs:CPU_IGNORE_IN(%r11), %ecx
	je	.Lreturns_done
	jmp	.Lreturns_slow
.Lreturns_rare:
	movq	%r8, %rax
	movq	%r9, %rdx
.Lreturns_slow:
.endm
