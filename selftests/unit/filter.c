// SPDX-License-Identifier: GPL-2.0
/* The filters of report, diff and export, from the option to the steps that are left. */
#include "lib/verb.h"

/* cat-7 moves from CPU 0 to CPU 1 inside "lookup". Thread 9 of process 8 stays on CPU 2. */
static void make_open(void)
{
	synth_begin();
	declare("lookup", "ext4");
	enter(1000, "open");
	enter(1100, "lookup");
	enter(1200, "lock");
	leave(1210, "lock");
	run_task(1, 7, "cat");
	leave(1600, "lookup");
	enter(1700, "lock");
	leave(1900, "lock");
	leave(2000, "open");
	on_lane(2, FBTRACE_LANE_MAIN);
	put_task((struct fbtrace_task){ 9, FBTRACE_CONTEXT_TASK, 8, 9, "worker/1" });
	enter(3000, "lock");
	leave(3050, "lock");
}

/* The tree without its headings and margin, on one line. */
static const char *outline(const char *options)
{
	char *words = xasprintf("--tree %s", options);
	static struct text text;

	text.length = 0;
	for (const char *at = report(words); (at = strstr(at, " | "));) {
		at += strspn(at, " |");
		text_addf(&text, "%s%.*s", text.length ? " " : "", (int)strcspn(at, "\n"), at);
	}
	free(words);
	return text_string(&text);
}

#define LOOKUP "ext4:lookup() { lock() }  /* ext4:lookup */"
#define OPEN(inside) "open() { " inside " }  /* open */"
#define CAT OPEN(LOOKUP " lock()")
#define BEGAN "(...)  [began outside the filter]"
#define RETURNS "  [returns outside the filter]"

TEST(functions)
{
	make_open();
	CHECK_TEXT(outline(""), CAT " lock()");
	CHECK_TEXT(outline("-f lock"), "lock() lock() lock()");
	CHECK_TEXT(outline("-f ext4:* -f op*"), OPEN("ext4:lookup()"));
	CHECK_TEXT(outline("-x lookup"), OPEN("lock() lock()") " lock()");
	CHECK_TEXT(outline("-x lock -f lo*"), "ext4:lookup()");
}

TEST(graph_and_depth)
{
	make_open();
	CHECK_TEXT(outline("--graph lookup"), LOOKUP);
	CHECK_TEXT(outline("--graph open -f lock"), "lock() lock()");
	CHECK_TEXT(outline("--depth 2"), OPEN("ext4:lookup() lock()") " lock()");
	CHECK_TEXT(outline("--depth 1 --graph lookup"), "ext4:lookup()");
	CHECK_TEXT(outline("--depth 1 -x open"), "ext4:lookup() lock() lock()");
}

TEST(tasks)
{
	make_open();
	CHECK_TEXT(outline("--task cat"), CAT);
	CHECK_TEXT(outline("--task 9"), "lock()");
	CHECK_TEXT(outline("--comm work*"), "lock()");
	CHECK_TEXT(outline("--pid 8"), "lock()");
	CHECK_TEXT(outline("--tid 1,6-7"), CAT);
	CHECK_TEXT(outline("--comm cat --pid 8"), CAT " lock()");
}

TEST(cpus_cut_calls)
{
	make_open();
	CHECK_TEXT(outline("--cpu 0-1"), CAT);
	CHECK_TEXT(outline("--cpu 0"), OPEN(LOOKUP RETURNS) RETURNS);
	CHECK_TEXT(outline("--cpu 1"), "ext4:lookup" BEGAN " lock() open" BEGAN);
}

TEST(times_cut_calls)
{
	make_open();
	CHECK_TEXT(outline("--time 0.0000011,0.0000016"), LOOKUP);
	CHECK_TEXT(outline("--time +100ns,+600ns"), LOOKUP);
	CHECK_TEXT(outline("--time +101ns,+600ns"), "lock() ext4:lookup" BEGAN);
	CHECK_TEXT(outline("--time +100ns,+599ns"), LOOKUP RETURNS);
	CHECK_TEXT(outline("--time ,+0"), "open()" RETURNS);
	CHECK_TEXT(outline("--time 2001ns,"), "lock()");
	CHECK_TEXT(outline("--time ,0"), "");
}

TEST(a_call_counts_where_it_returns)
{
	make_open();
	CHECK_CONTAINS(report("--summary --json -f open --cpu 1"),
		       requoted("'calls':1,'total':1000,'self':300,"));
	CHECK_EQUAL(run_verb(&verb_report, "--summary --json -f open --cpu 0"), EXIT_SUCCESS);
	CHECK_CONTAINS(take_stdout(), requoted("'calls':0,'total':0,'self':0,'timed':0,'cut':1}"));
}

TEST(a_new_name_cuts_a_call)
{
	synth_begin();
	enter(10, "execve");
	run_task(0, 7, "ls");
	leave(30, "execve");
	CHECK_TEXT(outline("--comm cat"), "execve()" RETURNS);
	CHECK_TEXT(outline("--comm ls"), "execve" BEGAN);
}

TEST(slower_than)
{
	make_open();
	CHECK_TEXT(outline("--slower-than 200ns"), OPEN("ext4:lookup() lock()"));
	CHECK_TEXT(outline("--slower-than 201ns"), OPEN("ext4:lookup()"));
	CHECK_TEXT(outline("--slower-than 1ms"), "");
}

TEST(an_open_call_is_slow_once_it_has_lasted)
{
	synth_begin();
	enter(100, "hang");
	enter(950, "brief");
	run_task(1, 8, "other");
	enter(990, "f");
	leave(1000, "f");
	CHECK_TEXT(outline("--slower-than 900ns"), "hang()  [open: has not returned]");
}

TEST(losses_show_where_they_touch)
{
	synth_begin();
	lose(3, 100, 200);
	CHECK_EQUAL(run_verb(&verb_report, "--time 200ns, --task nobody"), EXIT_SUCCESS);
	CHECK_CONTAINS(take_stdout(), "3 events lost");
	take_stderr();
	CHECK_TEXT(report("--time 201ns,"), "");
	CHECK_TEXT(report("--cpu 1"), "");
}

TEST(an_unknown_function_is_warned_of)
{
	make_open();
	CHECK_EQUAL(run_verb(&verb_report, "-f lokup"), EXIT_SUCCESS);
	CHECK_TEXT(take_stdout(), "");
	CHECK_CONTAINS(take_stderr(), "did you mean lookup?");
}

TEST(an_unknown_task_is_warned_of)
{
	make_open();
	CHECK_EQUAL(run_verb(&verb_report, "--tid 8"), EXIT_SUCCESS);
	CHECK_TEXT(take_stdout(), "");
	CHECK_CONTAINS(take_stderr(), "has that name or id");
}

TEST(bad_options)
{
	static const char *const cases[][2] = {
		{ "--cpu 3-1", "--cpu takes numbers" },
		{ "--cpu 0,", "--cpu takes numbers" },
		{ "--pid cat", "--pid takes numbers" },
		{ "--tid 4294967296", "--tid takes numbers" },
		{ "--depth 0", "--depth takes a number from 1 to 1048576" },
		{ "--slower-than 5parsecs", "--slower-than takes a positive time" },
		{ "--time 5", "--time takes FROM,TO" },
		{ "--time -1,2", "--time takes FROM,TO" },
		{ "--time 2,1", "ends before it starts" },
		{ "-f open:entry", "a filter takes whole calls" },
		{ "--tree --hist", "--tree and --hist are two views" },
		{ "--tree --sort self", "--sort needs --summary or --hist" },
		{ "--summary --sort asleep",
		  "no 'asleep' to sort by; use calls, total, self, min" },
	};

	make_open();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		trying("%s", cases[i][0]);
		CHECK_EQUAL(run_verb(&verb_report, cases[i][0]), EXIT_USAGE);
		CHECK_CONTAINS(take_stderr(), cases[i][1]);
		CHECK_TEXT(take_stdout(), "");
	}
}
