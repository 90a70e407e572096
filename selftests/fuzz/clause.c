// SPDX-License-Identifier: GPL-2.0
/* Any text is refused with a message, or compiles to programs that the module takes and can run. */
#include <stdint.h>

#include "../language/fixture.h"
#include "control.h"
#include "fuzzer.h"

static void try_program(const struct build *build, enum fbtrace_point point)
{
	const struct fbtrace_program *program = program_at(build, point);
	struct fbt_machine *machine = xzalloc(sizeof(*machine));
	struct fbt_firing firing = {};

	check(program->saved_words <= FBTRACE_MAX_ARG_WORDS);

	for (int i = 0; i < FBTRACE_VARIABLES; i++)
		firing.variables[i] = i < FBTRACE_VARIABLE_RESULT ? (u64)i : -2ULL;
	for (int i = 0; i < FBTRACE_MAX_ARG_WORDS; i++)
		firing.arguments[i] = i % 2 ? (u64)-i : (uintptr_t)&memory[i];
	run(build, point, &firing, machine);
	check_output(machine);
	text_free(&firing.log);
	free(machine);
}

/* Returns false if the text does not even parse. */
static bool try_target(const struct target *target, const char *text, bool holds)
{
	struct build build;
	bool built, parsed;
	const char *said;

	capture_start();
	built = try_build(&build, target, text, holds);
	said = capture_end();
	check(!find_control(said, strlen(said)));
	check(built || strstr(said, "fbtrace: error: "));
	for (int point = 0; built && point < FBTRACE_POINTS; point++) {
		if (build.compiled.programs[point])
			try_program(&build, point);
	}
	parsed = build.is_parsed;
	build_free(&build);
	return parsed;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct target instruction = { .name = "f", .btf = structs.btf, .is_instruction = true };
	const struct target *targets[] = { &structs,	     &integers,	    &returns_pair,
					   &returns_nothing, &no_prototype, &instruction };
	char *text = xstrndup((const char *)data, size);

	for (size_t i = 0; i < ARRAY_SIZE(targets) && try_target(targets[i], text, size % 2); i++)
		;
	free(text);
	return 0;
}
