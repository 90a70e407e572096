// SPDX-License-Identifier: GPL-2.0
/* The third pass alone: from trees that are made by hand, to code. */
#include "harness.h"
#include "lang/generate.h"

static const struct expr second = { EXPR_ARGUMENTS, LONG_TYPE, .bit_offset = 64 };
static const struct expr hundred = { EXPR_CONSTANT, LONG_TYPE, .number = 100 };
static const struct expr quotient = { EXPR_BINARY, LONG_TYPE, .op = '/',
				      .operands = { &hundred, &second } };
static const struct expr narrowed = { EXPR_CONVERT, INTEGER_TYPE(1, true),
				      .operands = { &quotient } };

static struct script script;
static struct literals literals;

/* Traces each of two values in an action of its own. */
static struct generator generate(const struct expr *predicate, const struct expr *first,
				 const struct expr *last)
{
	struct action actions[] = { { ACTION_OUTPUT }, { ACTION_OUTPUT, .output = 1 } };
	struct typed_action typed_actions[] = { { &actions[0], { &first, 1 } },
						{ &actions[1], { &last, 1 } } };
	const struct body body = { .actions = { actions, 2 } };
	const struct typed_body typed = { &body, predicate, { typed_actions, 2 } };
	struct generator gen = { &script, &literals };

	generate_body(&gen, &typed, false, true);
	generate_end(&gen);
	check(!gen.failed && fbt_verify(gen.code.items, gen.code.count, NULL, 0));
	return gen;
}

static struct fbt_machine machine;

/* Returns the number of faults. */
static unsigned int run_with(const struct generator *gen, s64 argument)
{
	struct fbt_firing firing = { .arguments[1] = argument };

	fbt_machine_reset(&machine);
	fbt_machine_run(&firing, &machine, gen->code.items);
	return firing.faults;
}

/* Each action leaves three words: its number, and a field's header and value. */
static void a_fault_costs_one_action(void)
{
	struct generator gen = generate(NULL, &narrowed, &hundred);

	check(gen.argument_words == 2 && !gen.needs_frame);
	check(!run_with(&gen, -7) && machine.record && machine.length == 6);
	check((s64)machine.output[2] == -14 && machine.output[5] == 100);
	check(run_with(&gen, 0) == 1 && machine.length == 3 && machine.output[2] == 100);
	free(gen.code.items);
}

static void a_fault_in_the_predicate_costs_the_clause(void)
{
	struct generator gen = generate(&quotient, &hundred, &hundred);

	check(!run_with(&gen, 100) && machine.record && machine.length == 6);
	check(!run_with(&gen, 101) && !machine.record && !machine.length);
	check(run_with(&gen, 0) == 1 && !machine.record && !machine.length);
	free(gen.code.items);
}

/* The jump passes the ACTION that covers the division, and the fault still goes to its target. */
static void a_faults_target_follows_from_the_code(void)
{
	struct fbtrace_insn code[] = {
		{ FBTRACE_OP_ACTION, .imm = 5 },
		{ FBTRACE_OP_CONSTANT },
		{ FBTRACE_OP_JUMP, .imm = 1 },
		{ FBTRACE_OP_ACTION, .imm = 1 },
		{ FBTRACE_OP_DIVIDE },
		{ FBTRACE_OP_RECORD },
		{ FBTRACE_OP_END },
	};
	const struct generator gen = { .code = { code, ARRAY_SIZE(code) } };

	check(fbt_verify(code, ARRAY_SIZE(code), NULL, 0));
	check(run_with(&gen, 0) == 1 && machine.record);
	code[3].imm = 0;
	check(run_with(&gen, 0) == 1 && !machine.record);
}

int main(void)
{
	a_fault_costs_one_action();
	a_fault_in_the_predicate_costs_the_clause();
	a_faults_target_follows_from_the_code();
	return 0;
}
