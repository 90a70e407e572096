// SPDX-License-Identifier: GPL-2.0
/*
 * Whatever the module's verifier accepts runs to an end, from any instruction,
 * within the bounds of its code, its literals and the machine. An input is
 * instructions, and the bytes that are left over are the literals.
 */
#include <stdint.h>

#include "../language/harness.h"
#include "fuzzer.h"

#define INSN_SIZE sizeof(struct fbtrace_insn)
#define MAX_STARTS 8

/* Exactly as long as it must be, so that the sanitizer sees the first byte too many. */
static void *copy_of(const u8 *data, size_t size)
{
	return size ? memcpy(xzalloc(size), data, size) : NULL;
}

/* Few programs would come to the end of the output by themselves. */
static void fill_output(struct fbt_machine *machine, u32 words_left)
{
	u32 size = (FBTRACE_MAX_OUTPUT_WORDS - 1 - words_left) * sizeof(u64);

	fbt_field_finish(machine, fbt_field_start(machine, FBTRACE_FIELD_BYTES, size), size);
}

/* As in the module, a machine keeps its registers and its stale output from run to run. */
static void run_from_many_starts(const struct fbtrace_insn *code, u32 count, const char *literals,
				 size_t literals_size)
{
	struct fbt_machine *machine = xzalloc(sizeof(*machine));

	memset(memory, 'x', sizeof(memory));
	for (int i = 0; i < FBTRACE_REGISTERS; i++)
		machine->registers[i] = i % 2 ? 1ULL << (2 * i + 1) : (uintptr_t)&memory[i];
	for (u32 start = 0; start < count; start += 1 + count / MAX_STARTS) {
		struct fbt_firing firing = { .literals = literals, .literals_size = literals_size };

		fbt_machine_reset(machine);
		if (start % 2)
			fill_output(machine, start / 2 % 8);
		fbt_machine_run(&firing, machine, &code[start]);
		check_output(machine);
		check(firing.faults <= (count - start) * (FBTRACE_MAX_HANDLED + 1));
		text_free(&firing.log);
	}
	free(machine);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	u32 count = size / INSN_SIZE, literals_size = size % INSN_SIZE;
	struct fbtrace_insn *code = copy_of(data, count * INSN_SIZE);
	char *literals = copy_of(data + count * INSN_SIZE, literals_size);

	if (fbt_verify(code, count, literals, literals_size))
		run_from_many_starts(code, count, literals, literals_size);
	free(code);
	free(literals);
	return 0;
}

/* Few random bytes make an instruction, and it takes a long row of them to fill the output. */
size_t LLVMFuzzerCustomMutator(u8 *data, size_t size, size_t max_size, unsigned int seed)
{
	size_t at = random_below(size / INSN_SIZE ?: 1) * INSN_SIZE;
	size_t added = (random_below(16) ? 1 : 1 + random_below(64)) * INSN_SIZE;
	struct fbtrace_insn insn = random_insn();

	if (seed % 2 || size + added > max_size)
		return LLVMFuzzerMutate(data, size, max_size);
	memmove(data + at + added, data + at, size - at);
	for (size_t i = 0; i < added; i += INSN_SIZE)
		memcpy(data + at + i, &insn, INSN_SIZE);
	return size + added;
}
