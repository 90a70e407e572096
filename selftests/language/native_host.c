// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>
#include <sys/mman.h>

#include "core/native.h"
#include "harness.h"
#include "native_host.h"

#define ARENA_SIZE (8 << 20)

void enter_native(struct fbt_machine *machine, const void *code);
extern const char leave_native[], load_1[], load_2[], load_4[], load_8[];

/* The loads give up on all but `memory`. The second push is for the stack's alignment. */
asm(".text\n"
    "enter_native: push %rbx; push %rbx; mov %rdi, %rbx; call *%rsi; pop %rbx; pop %rbx\n"
    "leave_native: ret\n"
    ".macro LOAD size, insn, to\n"
    "load_\\size: lea memory(%rip), %rax; neg %rax; add %rdi, %rax\n"
    "cmp $512 - \\size + 1, %rax; jae 1f; \\insn (%rdi), \\to; xor %edi, %edi; stc; ret\n"
    "1: or $1, %edi; ret\n"
    ".endm\n"
    "LOAD 1, movzbl, %eax; LOAD 2, movzwl, %eax; LOAD 4, movl, %eax; LOAD 8, movq, %rax\n");

void run_natively(struct fbt_firing *firing, struct fbt_machine *machine,
		  const struct fbtrace_insn *start)
{
	/* As a part of the program, it is within reach of the interpreter. */
	static u8 arena[ARENA_SIZE] __attribute__((aligned(4096)));
	static u32 places[FBTRACE_MAX_RUN];
	static bool is_executable;
	const struct fbt_native_host host = {
		.leave = (uintptr_t)leave_native,
		.loads = { (uintptr_t)load_1, (uintptr_t)load_2, (uintptr_t)load_4,
			   (uintptr_t)load_8 },
		.in_task[FBTRACE_VARIABLE_TID] = offsetof(struct mock_task, tid),
		.name_in_task = offsetof(struct mock_task, names[FBTRACE_NAME_TASK]),
		.literals = fbt_firing_literal(firing, 0),
	};
	struct fbt_native native = { &host, start, places };

	is_executable = is_executable ||
			!mprotect(arena, sizeof(arena), PROT_READ | PROT_WRITE | PROT_EXEC);
	check(is_executable && fbt_native_measure(&native) <= sizeof(arena));
	fbt_native_assemble(&native, arena, (uintptr_t)arena);

	mock_task.tid = firing->variables[FBTRACE_VARIABLE_TID];
	machine->firing = firing;
	machine->task = &mock_task;
	machine->arguments = firing->arguments;
	machine->nr_arguments = FBTRACE_MAX_ARGS;
	machine->results = random_below(2) ? &firing->variables[FBTRACE_VARIABLE_RESULT] : NULL;
	enter_native(machine, arena);
}
