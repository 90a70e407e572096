// SPDX-License-Identifier: GPL-2.0
/* Whatever passes the verifier ends, and stays in bounds; the sanitizers watch for the rest. */
#include <stdint.h>
#include <unistd.h>

#include "harness.h"

static const char literals[] = "one\0two";

static void try_program(struct fbt_machine *machine, u32 count)
{
	struct fbtrace_insn *code = xzalloc(count * sizeof(*code));
	struct fbt_firing firing = { .literals = literals };

	/* Grown from its END, since a wholly random program would never pass. */
	for (u32 i = count - 1, ahead = 1; i--; ahead = code[i].op ? ahead + 1 : 1) {
		do
			code[i] = random_insn();
		while (!fbt_insn_is_valid(&code[i], ahead, sizeof(literals)));
	}
	if (random_below(2))
		code[random_below(count)] = random_insn();

	if (fbt_verify(code, count, literals, sizeof(literals))) {
		for (int i = 0; i < FBTRACE_REGISTERS; i++)
			machine->registers[i] = i % 2 ? random_value() : (uintptr_t)&memory[i];
		/* The output piles up, so that programs come to its end. */
		machine->state = 0;
		if (!random_below(200))
			fbt_machine_reset(machine);
		fbt_machine_run(&firing, machine, &code[random_below(count)]);
		check_output(machine);
		check(firing.faults <= count * (FBTRACE_MAX_HANDLED + 1));
	}
	text_free(&firing.log);
	free(code);
}

int main(void)
{
	const struct fbtrace_insn past_end[] = { { .op = FBTRACE_OP_JUMP, .imm = 1 }, {}, {} };
	const struct fbtrace_insn backward[] = { { .op = FBTRACE_OP_JUMP, .imm = -1 }, {} };
	struct fbt_machine *machine = xzalloc(sizeof(*machine));

	alarm(60);
	check(!fbt_verify(past_end, 3, NULL, 0));
	check(!fbt_verify(past_end, 1, NULL, 0));
	check(!fbt_verify(backward, 2, NULL, 0));

	memset(memory, 'x', sizeof(memory));
	for (int i = 0; i < 40000; i++)
		try_program(machine, 1 + random_below(60));
	free(machine);
	return 0;
}
