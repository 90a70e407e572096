// SPDX-License-Identifier: GPL-2.0
/* What the tree folds, and what it must not. */
#include <errno.h>

#include "lib/verb.h"

static u64 now;

static void begin(void)
{
	const struct type *integer;

	synth_begin();
	integer = make_scalar(TYPE_INTEGER, 4, true);
	declare("f", .prototype = make_prototype(integer, NULL));
	declare("g", .prototype = make_prototype(integer, NULL));
	now = 1000;
}

static void call(const char *name, s64 result, u64 time)
{
	enter(now, name);
	leave(now + time, name, result);
	now += time + 1000;
}

static void calls(const char *name, unsigned int count)
{
	while (count--)
		call(name, 0, 1000);
}

static const char *tree(const char *options)
{
	char *words = xasprintf("--tree %s", options);
	const char *text = report(words);

	free(words);
	return strchr(text, '\n') + 1;
}

TEST(a_loop_is_its_first_call_and_one_line)
{
	begin();
	calls("f", 35000);
	calls("g", 2);
	CHECK_TEXT(tree(""), "    1.000 us | f() = 0\n"
			     "   34.999 ms | ... f: 34999 more times, 35000 in all\n"
			     "    1.000 us | g() = 0\n"
			     "    1.000 us | g() = 0\n");
}

TEST(an_error_or_a_slow_call_stands_out)
{
	begin();
	calls("f", 4);
	call("f", -EIO, 1000);
	calls("f", 3);
	call("f", 0, 5000000);
	CHECK_TEXT(tree(""), "    1.000 us | f() = 0\n"
			     "    3.000 us | ... f: 3 more times, 4 in all\n"
			     "    1.000 us | f() = -EIO\n"
			     "    1.000 us | f() = 0\n"
			     "    2.000 us | ... f: 2 more times, 3 in all\n"
			     "    5.000 ms | f() = 0\n");
}

TEST(loops_nest_and_an_error_deep_down_shows)
{
	begin();
	for (int i = 0; i < 6; i++) {
		enter(now++, "outer");
		calls("f", 3);
		call("g", i == 5 ? -EIO : 1 + i, 1000);
		leave(now - 1, "outer");
	}
	CHECK_TEXT(tree(""), "             | outer() {\n"
			     "    1.000 us |   f() = 0\n"
			     "    2.000 us |   ... f: 2 more times, 3 in all\n"
			     "    1.000 us |   g() = 1\n"
			     "    8.000 us | }  /* outer */\n"
			     "   32.000 us | ... outer: 4 more times, 5 in all\n"
			     "             | outer() {\n"
			     "    1.000 us |   f() = 0\n"
			     "    2.000 us |   ... f: 2 more times, 3 in all\n"
			     "    1.000 us |   g() = -EIO\n"
			     "    8.000 us | }  /* outer */\n");
}

TEST(loops_of_two_tasks_fold_apart)
{
	const char *text;

	begin();
	for (u32 cpu = 0; cpu < 2; cpu++) {
		run_task(cpu, 7 + cpu, "cat");
		now = 1000 + cpu;
		for (int i = 0; i < 1000; i++) {
			calls("f", 1);
			calls("g", 1);
		}
	}
	text = strstr(tree(""), "... f, g: 999 more times");
	CHECK(text && strstr(text + 1, "... f, g: 999 more times"));
}

/* Reads the folds back, and so must come to the calls that were made. */
static void unfold(const char *text, struct text *names)
{
	VEC(size_t) starts = {};

	for (const char *at = text; (at = strstr(at, " | "));) {
		size_t period = 0, length = names->length, count;
		const char *colon;

		at += strlen(" | ");
		if (*at != '.') {
			*vec_add(&starts) = length;
			text_add_char(names, *at);
			continue;
		}
		colon = strchr(at, ':');
		count = strtoul(colon + 1, NULL, 10);
		for (const char *name = at; name < colon; name++)
			period += *name == 'f' || *name == 'g';
		CHECK(period && period <= starts.count);
		for (size_t from = starts.items[starts.count - period]; count--;) {
			for (size_t i = from; i < length; i++)
				text_add_char(names, names->data[i]);
		}
	}
	free(starts.items);
}

TEST(folding_loses_no_call)
{
	for (int round = 0; round < 50; round++) {
		struct text made = {}, shown = {};

		begin();
		while (made.length < 12) {
			const char *name = random_below(2) ? "f" : "g";

			calls(name, 1);
			text_add(&made, name);
		}
		unfold(tree(""), &shown);
		CHECK_TEXT(text_string(&shown), text_string(&made));
		text_free(&made);
		text_free(&shown);
	}
}

TEST(folds_of_different_calls_differ)
{
	begin();
	declare("h");
	calls("h", 3);
	for (int i = 0; i < 2; i++) {
		calls("g", 1);
		calls("f", 3);
	}
	calls("g", 1);
	calls("f", 1);
	CHECK(!strstr(tree(""), "g, f"));
}

TEST(no_fold_shows_each)
{
	begin();
	calls("f", 3);
	CHECK_TEXT(tree("--no-fold"),
		   "    1.000 us | f() = 0\n    1.000 us | f() = 0\n    1.000 us | f() = 0\n");
}

static void make_interrupted(void)
{
	begin();
	enter(1000, "outer");
	enter(2000, "middle");
	enter(3000, "f");
	set_context(FBTRACE_CONTEXT_IRQ);
	enter(3100, "g");
	leave(3200, "g", 0);
	set_context(FBTRACE_CONTEXT_TASK);
	leave(4000, "f", 0);
	leave(6000, "middle");
	leave(9000, "outer");
}

TEST(hiding_changes_no_duration)
{
	make_interrupted();
	CHECK_TEXT(tree("--no-irqs --hide middle"), "    8.000 us | outer()\n");
	CHECK_TEXT(tree("--no-irqs --collapse mid*"), "             | outer() {\n"
						      "    4.000 us |   middle()\n"
						      "    8.000 us | }  /* outer */\n");
	CHECK_CONTAINS(tree("--hide middle"), "| g() = 0");
	CHECK_CONTAINS(report("--summary --json --hide middle"), "\"self\":4000");
}
