// SPDX-License-Identifier: GPL-2.0
/* A screen lets through exactly the events that its comparison does. */
#include "fixture.h"

#define PICK(array) ((array)[random_below(ARRAY_SIZE(array))])

static const struct subject {
	const struct target *target;
	enum fbtrace_point point;
	const char *text;
} subjects[] = {
	{ &integers, FBTRACE_ENTRY, "a" },	   { &integers, FBTRACE_ENTRY, "b" },
	{ &integers, FBTRACE_ENTRY, "c" },	   { &integers, FBTRACE_ENTRY, "d" },
	{ &integers, FBTRACE_ENTRY, "e" },	   { &integers, FBTRACE_ENTRY, "f" },
	{ &integers, FBTRACE_ENTRY, "arg3" },	   { &integers, FBTRACE_ENTRY, "(u16)e" },
	{ &integers, FBTRACE_ENTRY, "(int)arg1" }, { &integers, FBTRACE_ENTRY, "pid" },
	{ &integers, FBTRACE_RETURN, "tid" },	   { &integers, FBTRACE_RETURN, "retval" },
	{ &structs, FBTRACE_ENTRY, "item" },	   { &structs, FBTRACE_ENTRY, "count" },
	{ &structs, FBTRACE_ENTRY, "pair.low" },   { &structs, FBTRACE_RETURN, "retval" },
	{ &structs, FBTRACE_RETURN, "arg1" },
};

static bool passes(const struct fbtrace_program *program, const struct fbt_firing *firing,
		   enum fbtrace_point point)
{
	u64 value;

	if (program->screen == FBTRACE_SCREEN_PID)
		value = firing->variables[FBTRACE_VARIABLE_PID];
	else if (program->screen == FBTRACE_SCREEN_TID)
		value = firing->variables[FBTRACE_VARIABLE_TID];
	else if (point == FBTRACE_RETURN)
		value = firing->variables[FBTRACE_VARIABLE_RESULT];
	else
		value = firing->arguments[program->screen - FBTRACE_SCREEN_VALUE];
	return (value & program->mask) - program->low <= program->span;
}

static void try_comparison(const struct subject *subject)
{
	static const char *const operators[] = { "==", "!=", "<", "<=", ">", ">=" };
	static const char *const types[] = { "s8", "int", "unsigned", "long", "u64" };
	static struct fbt_machine machine;
	u64 constant = random_value();
	char *bound = xasprintf("(%s)%#llx", PICK(types), constant), *text;
	bool swap = random_below(2), first = false;
	const struct fbtrace_program *program;
	struct fbt_firing firing = {};
	struct build build;

	text = xasprintf("f:%s /%s %s %s && 1/", point_name(subject->point),
			 swap ? bound : subject->text, PICK(operators),
			 swap ? subject->text : bound);
	must_build(&build, subject->target, text);
	program = program_at(&build, subject->point);
	for (int round = 0; round < 200; round++) {
		u64 value = round % 2 ? random_value() : constant + random_below(5) - 2;

		for (int i = 0; i < FBTRACE_MAX_ARG_WORDS; i++)
			firing.arguments[i] = value + (round % 3 ? 0 : i);
		firing.variables[FBTRACE_VARIABLE_RESULT] = value;
		firing.variables[FBTRACE_VARIABLE_PID] = (s32)value;
		firing.variables[FBTRACE_VARIABLE_TID] = (s32)(value + 1);
		run(&build, subject->point, &firing, &machine);
		first = round ? first : machine.record;
		/* Only a comparison that always comes out the same has no screen. */
		if (machine.record !=
		    (program->screen ? passes(program, &firing, subject->point) : first))
			die("the screen of %s is wrong for %#llx", text, value);
	}
	build_free(&build);
	free(bound);
	free(text);
}

static void expect_none(const char *text, enum fbtrace_point point)
{
	struct build build;

	must_build(&build, &integers, text);
	if (program_at(&build, point)->screen)
		die("%s has a screen", text);
	build_free(&build);
}

int main(void)
{
	for (int i = 0; i < 4000; i++)
		try_comparison(&PICK(subjects));

	expect_none("f /a == 1 || b == 1/", FBTRACE_ENTRY);
	expect_none("f /a + 1 == 2/", FBTRACE_ENTRY);
	expect_none("f /g == 1/", FBTRACE_ENTRY);
	expect_none("f /a == 1/ f:entry", FBTRACE_ENTRY);
	expect_none("f /a == 1/ f:return /duration/", FBTRACE_ENTRY);
	expect_none("f /retval == 1 && a/", FBTRACE_RETURN);
	return 0;
}
