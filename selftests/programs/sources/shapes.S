/* SPDX-License-Identifier: GPL-2.0 */
/* Functions that leave little room. Each takes a number, and shapes.c checks its result. */
.macro BEGIN name
	.globl	\name
	.type	\name, @function
\name:	.cfi_startproc
.endm

.macro END name
	.cfi_endproc
	.size	\name, . - \name
.endm

	.text
	.p2align 4
BEGIN loops_back
	xor	%eax, %eax
1:	inc	%eax
	dec	%edi
	jg	1b
	ret
END loops_back

	.p2align 4
BEGIN loops_to_entry
	dec	%edi
	jg	loops_to_entry
	mov	%edi, %eax
	ret
END loops_to_entry

	.p2align 4
BEGIN switches
	lea	9f(%rip), %rdx
	mov	%edi, %eax
	and	$3, %edi
	movslq	(%rdx,%rdi,4), %rcx
	add	%rdx, %rcx
	jmp	*%rcx
1:	add	$100, %rax
2:	ret
3:	add	$20000, %rax
	neg	%rax
4:	ret
END switches
	.section .rodata
9:	.long	1b - 9b, 2b - 9b, 3b - 9b, 4b - 9b
	.text

	.p2align 4
BEGIN one_byte
	ret
END one_byte
BEGIN hard_after
	lea	3(%rdi), %eax
	add	$4, %eax
	ret
END hard_after

	.p2align 4
BEGIN starts_with_load
	mov	answer(%rip), %eax
	ret
END starts_with_load

	.p2align 4
BEGIN starts_with_compare
	cmpl	$42, answer(%rip)
	sete	%al
	movzbl	%al, %eax
	ret
END starts_with_compare

	.p2align 4
BEGIN starts_with_call
	call	return_address
	lea	starts_with_call(%rip), %rdx
	sub	%rdx, %rax
	ret
END starts_with_call

	.p2align 4
BEGIN return_address
	mov	(%rsp), %rax
	ret
END return_address

	.p2align 4
BEGIN starts_with_branch
	jmp	2f
1:	inc	%eax
	ret
2:	mov	%edi, %eax
	jmp	1b
END starts_with_branch

	.p2align 4
BEGIN starts_with_condition
	test	%edi, %edi
	jz	hard_after
	mov	$9, %eax
	ret
END starts_with_condition

	.p2align 4
BEGIN starts_with_endbr
	endbr64
	mov	%edi, %eax
	ret
END starts_with_endbr

	.p2align 4
BEGIN guest
	lea	1000(%rdi), %eax
	jmp	1f
END guest

	.p2align 4
BEGIN has_guest
	mov	$1, %eax
	add	%edi, %eax
1:	add	$10, %eax
	ret
END has_guest

/* Its table reads as returns and padding, and lies within its own extent. */
	.p2align 4
BEGIN reads_own_table
	lea	1f(%rip), %rax
	and	$15, %edi
	movzbl	(%rax,%rdi), %eax
	ret
1:	.byte	0x90, 0x90, 0x90, 0x90, 0x90, 0xc3, 0x90, 0x90, 0xcc, 0xcc, 0xcc, 0xcc, 0xcc, 0xc3, 0, 0
END reads_own_table

	.p2align 4
BEGIN reads_next_table
	lea	1f(%rip), %rax
	and	$15, %edi
	movzbl	(%rax,%rdi), %eax
	jmp	2f
2:	ret
END reads_next_table
1:	.fill	16, 1, 0x90

	.data
answer:	.long	42

	.section .note.GNU-stack, "", @progbits
