// SPDX-License-Identifier: GPL-2.0
/* How clauses become programs: actions, faults, frames and flags. */
#include "fixture.h"

#define FRAME FBTRACE_PROGRAM_FRAME
#define ALWAYS FBTRACE_PROGRAM_ALWAYS
#define WHOLE_CALL FBTRACE_PROGRAM_WHOLE_CALL
#define NONE (-1)

static struct fbt_firing firing = {
	.variables = { [FBTRACE_VARIABLE_PID] = 7,
		       [FBTRACE_VARIABLE_CALLER] = 0xabc,
		       [FBTRACE_VARIABLE_DURATION] = 1000,
		       [FBTRACE_VARIABLE_OFFSET] = 12 },
	.arguments = { 99 },
};

static void actions(void)
{
	expect(&structs, &firing, "f { stack(); ustack(5); trace(caller); exit(3) }",
	       "exit=3 record #0 stack64 #1 ustack5 #2 code:abc");
	expect(&structs, &firing,
	       "f { @a[stack(), comm] = sum(pid); @ = count() } f { @ = count() }",
	       "sum #0 stack32 'cat' = 7 count #1 count #1");
	expect(&structs, &firing, "f { @[execname] = quantize(duration) }",
	       "quantize #0 'cat' 512u = 1000");
	expect(&structs, &firing, "f:return { trace(arg0) }", "record #0 12");
}

static void faults(void)
{
	expect(&structs, &firing, "f { trace(1); trace(item->number); trace(3) }",
	       "record #0 1 #2 3 faults=1");
	expect(&structs, &firing, "f /item->number/ { trace(1) } f { trace(2) }",
	       "record #1 2 faults=1");
	expect(&structs, &firing, "f { trace(1) } f /item->number/", "record #0 1 faults=1");
	expect(&structs, &firing, "f /item->number/ { trace(1) }", "faults=1");
	expect(&structs, &firing, "f /pid/ { @[item->number] = count() }", "faults=1");
}

static void registers(void)
{
	struct fbt_firing inside = {
		.variables = { [FBTRACE_VARIABLE_IP] = 0xabc, [FBTRACE_VARIABLE_FLAGS] = 0x246 },
		.arguments = { 1, 2, 3, 4, 5, 6, 0x1fffffff9, 8, 9, 10, 11, 12, 13, 14, 15,
			       0x100000010 },
	};
	struct target target = no_prototype;

	target.is_instruction = true;
	expect(&target, &inside, "f+4 { printf(\"%d%d%d%d%d%d\", rdi, rsi, rdx, rcx, r8, r9) }",
	       "record #0 1 2 3 4 5 6");
	expect(&target, &inside, "f+4 { printf(\"%d%d%d%d%d%d\", rbx, rbp, rsp, r10, r11, r14) }",
	       "record #0 8 9 10 11 12 15");
	expect(&target, &inside, "f+4 { printf(\"%d%d%d%d\", rax, eax == -7, r15, r15d) }",
	       "record #0 8589934585 1 4294967312 16");
	expect(&target, &inside, "f+4 { trace(rip); trace(rflags); trace(arg1) }",
	       "record #0 code:abc #1 582u #2 2");
}

#define HELD (FRAME | FBTRACE_PROGRAM_HOLDS)

static int flags_at(const struct build *build, enum fbtrace_point point)
{
	return build->compiled.programs[point] ? program_at(build, point)->flags : NONE;
}

static void frames(void)
{
	static const struct {
		const struct target *target;
		const char *text;
		bool holds;
		unsigned int points;
		int entry, leave, words;
	} cases[] = {
		{ &structs, "f", 0, 3, NONE, NONE, 0 },
		{ &structs, "f { }", 0, 3, NONE, NONE, 0 },
		{ &structs, "f /count/", 0, 1, 0, NONE, 0 },
		{ &structs, "f { trace(retval) }", 0, 2, NONE, ALWAYS, 0 },
		{ &structs, "f:return /count/", 0, 3, FRAME, FRAME, 5 },
		{ &integers, "f f /duration/", 0, 3, FRAME | ALWAYS, FRAME | ALWAYS, 8 },
		{ &no_prototype, "f:return", 1, 3, HELD | FBTRACE_PROGRAM_WANTS_OPEN, HELD, 6 },
		{ &no_prototype, "f:entry /arg8/", 1, 3, HELD, HELD | WHOLE_CALL, 6 },
	};
	struct build build;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		check(try_build(&build, cases[i].target, cases[i].text, cases[i].holds));
		if (build.compiled.points != cases[i].points ||
		    flags_at(&build, FBTRACE_ENTRY) != cases[i].entry ||
		    flags_at(&build, FBTRACE_RETURN) != cases[i].leave ||
		    (cases[i].entry != NONE &&
		     program_at(&build, FBTRACE_ENTRY)->saved_words != cases[i].words))
			die("%s has the wrong points, flags or frame", cases[i].text);
		build_free(&build);
	}
}

/* The module keeps what the entry puts out, and drops it if the call turns out to be fast. */
static void slow_calls(void)
{
	static struct fbt_machine machine;
	struct build build;

	check(try_build(&build, &no_prototype, "f /arg0 == 99/ { trace(arg0) }", true));
	run(&build, FBTRACE_ENTRY, &firing, &machine);
	check(machine.record && machine.length);
	run(&build, FBTRACE_RETURN, &firing, &machine);
	check(!machine.record && !machine.length);
	build_free(&build);
}

static void sharing(void)
{
	struct compiled again;
	struct use use;
	struct build build;

	must_build(&build, &structs, "f { @[pid] = count() }");
	check(build.compiler.code.count == 5);
	use = (struct use){ build.script.clauses.items[0], 1 };
	check(!compile_function(&build.compiler, &integers,
				&(struct demand){ .uses.list = { &use, 1 } }, &again));
	check(again.programs[FBTRACE_ENTRY] == 1 && build.compiler.code.count == 5);
	build_free(&build);
}

int main(void)
{
	actions();
	faults();
	registers();
	frames();
	slow_calls();
	sharing();
	return 0;
}
