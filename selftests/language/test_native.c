// SPDX-License-Identifier: GPL-2.0
/* Native code leaves the machine and the memory just as the interpreter does, faults and all. */
#include <stdint.h>

#include "harness.h"
#include "native_host.h"

#define PROGRAMS 60000
#define FEW_REGISTERS 5 /* so that instructions feed on each other */

static const char literals[] = "one\0two";

static bool writes_memory(u8 op)
{
	return op >= FBTRACE_OP_SET && op <= FBTRACE_OP_COPY_STRING;
}

/* Returns false for one whose effects outlast take_written_memory, or differ from run to run. */
static bool tame(struct fbtrace_insn *insn)
{
	if (random_below(4)) {
		insn->dst %= FEW_REGISTERS;
		insn->a %= FEW_REGISTERS;
	}
	if (insn->op >= FBTRACE_OP_ADD && insn->op <= FBTRACE_OP_LESS_EQUAL_SIGNED)
		insn->b %= FEW_REGISTERS;
	if (insn->op >= FBTRACE_OP_ADDRESS && insn->op <= FBTRACE_OP_INCREASE)
		insn->b = FBTRACE_ACCESS(random_below(FBTRACE_AREAS), 1 + random_below(8));
	if (insn->op == FBTRACE_OP_FIND)
		*insn = (struct fbtrace_insn){ FBTRACE_OP_FIND, .b = FBTRACE_FIND_CREATES,
					       .imm = FBTRACE_DYNAMIC(FBTRACE_DYNAMIC_TASK, 4, 0) };
	/* The last register always holds a small offset. */
	if (writes_memory(insn->op)) {
		insn->a = FBTRACE_REGISTERS - 1;
		insn->imm = (s32)random_below(48) - 8;
	}
	return insn->dst < FBTRACE_REGISTERS - 2 && insn->op != FBTRACE_OP_END &&
	       insn->op != FBTRACE_OP_CALL && insn->op != FBTRACE_OP_COPY &&
	       insn->op != FBTRACE_OP_COPY_STRING;
}

static void make_program(struct fbtrace_insn *code, u32 count)
{
	code[count - 1] = (struct fbtrace_insn){ FBTRACE_OP_END };
	for (u32 i = 0; i < count - 1; i++) {
		do
			code[i] = random_insn();
		while (!tame(&code[i]) ||
		       !fbt_insn_is_valid(&code[i], count - 1 - i, sizeof(literals)));
		/* Or most runs would end at their first fault. */
		if (!random_below(4))
			code[i] = (struct fbtrace_insn){ FBTRACE_OP_ACTION, .b = random_below(2),
							 .imm = (s32)random_below(count - 1 - i) %
								6 };
	}
}

struct result {
	struct fbt_machine machine;
	unsigned int faults;
	struct text log;
	u64 written;
};

static void run_copy(struct result *result, const struct fbt_machine *machine,
		     struct fbt_firing *firing, const struct fbtrace_insn *code, bool natively)
{
	result->machine = *machine;
	fbt_firing_literal(firing, 0);
	(natively ? run_natively : fbt_machine_run)(firing, &result->machine, code);
	text_free(&result->log);
	result->log = firing->log;
	result->faults = firing->faults;
	result->written = take_written_memory();
	firing->log = (struct text){};
	firing->faults = 0;
}

static bool are_alike(struct result *a, struct result *b)
{
	const struct fbt_machine *x = &a->machine, *y = &b->machine;

	return x->state == y->state && x->length == y->length && x->mark == y->mark &&
	       x->key == y->key && !memcmp(x->registers, y->registers, sizeof(x->registers)) &&
	       !memcmp(x->output, y->output, x->length * sizeof(u64)) && a->faults == b->faults &&
	       a->written == b->written && !strcmp(text_string(&a->log), text_string(&b->log));
}

static void set_up(struct fbt_machine *machine, struct fbt_firing *firing)
{
	for (int i = 0; i < FBTRACE_REGISTERS; i++)
		machine->registers[i] = random_below(2) ? random_value() :
							  (uintptr_t)memory + random_below(520);
	machine->registers[FBTRACE_REGISTERS - 1] = 4 * random_below(4);
	for (int i = 0; i < FBTRACE_VARIABLES; i++)
		firing->variables[i] = random_value();
	for (int i = 0; i < FBTRACE_MAX_ARG_WORDS; i++)
		firing->arguments[i] = random_value();
	fbt_machine_reset(machine);
	if (!random_below(8))
		machine->length = machine->mark = machine->key = FBTRACE_MAX_OUTPUT_WORDS -
								 random_below(8);
}

int main(void)
{
	static struct fbt_machine machine;
	static struct result interpreted, native;
	struct fbt_firing firing = { .literals = literals, .literals_size = sizeof(literals) };
	unsigned int faulted = 0, handled = 0, wrote = 0;
	struct fbtrace_insn code[64];

	for (size_t i = 0; i < ARRAY_SIZE(memory); i++)
		memory[i] = random_value();
	for (int i = 0; i < PROGRAMS; i++) {
		u32 count = 1 + random_below(ARRAY_SIZE(code));

		make_program(code, count);
		check(fbt_verify(code, count, literals, sizeof(literals)));
		set_up(&machine, &firing);
		run_copy(&interpreted, &machine, &firing, code, false);
		run_copy(&native, &machine, &firing, code, true);
		if (!are_alike(&interpreted, &native))
			die("program %d, of %u instructions, runs differently", i, count);
		faulted += !!native.faults;
		handled += native.machine.has_handler && native.machine.nr_handled;
		wrote += !!native.written;
	}
	check(faulted > PROGRAMS / 10 && faulted < PROGRAMS * 9 / 10);
	check(handled > PROGRAMS / 100 && wrote > PROGRAMS / 20);
	return 0;
}
