// SPDX-License-Identifier: GPL-2.0
/* What report and info print. */
#include "base/units.h"
#include "lib/show.h"
#include "lib/verb.h"
#include "view/view.h"

#define AT(us) (5 * NSEC_PER_SEC + (us)*1000ULL)

static void make_read(void)
{
	struct writer *writer = synth_begin();
	const struct type *pointer = make_scalar(TYPE_POINTER, 8, false);
	const struct type *number = make_scalar(TYPE_INTEGER, 8, true);

	writer_info(writer, "kernel", "6.1.0");
	writer_info(writer, "warning", "a \"probe\"\nwas displaced");
	declare("vfs_read",
		.prototype = make_prototype(number, MEMBERS(MEMBER("file", pointer),
							    MEMBER("count", number, 64))));
	declare("fill.isra.0", "ext4", .nth = 2, .flags = FBTRACE_PROBE_PLAIN_NAME);

	on_lane(1, FBTRACE_LANE_MAIN);
	put_task((struct fbtrace_task){ 900, FBTRACE_CONTEXT_TASK, 6, 7, "cat" });
	enter(AT(0), "vfs_read", 0xffff888000001000, 4096);
	enter(AT(1), "fill.isra.0", 1);
	leave_by_tail(AT(3), "fill.isra.0", 0);
	set_context(FBTRACE_CONTEXT_IRQ);
	enter(AT(4), "tick");
	miss(AT(5), "tick");
	set_context(FBTRACE_CONTEXT_TASK);
	leave(AT(1500), "vfs_read", -11);
	lose(12, AT(2000), AT(2007));
}

TEST(events)
{
	make_read();
	CHECK_TEXT(
		synth_show(view_events),
		"     5.000000000 [001] cat-7                         -> vfs_read(file=0xffff888000001000, count=4096)\n"
		"     5.000001000 [001] cat-7                         -> ext4:fill#2(arg0=0x1)\n"
		"     5.000003000 [001] cat-7                         <- ext4:fill#2+0x30 = 0x0  2.000 us  (tail call)\n"
		"     5.000004000 [001] cat-7                 irq     -> tick()\n"
		"     5.000005000 [001] cat-7                 irq     <- tick+0x30  [return missed]\n"
		"     5.001500000 [001] cat-7                         <- vfs_read+0x20 = -EAGAIN  1.500 ms\n"
		"     5.002000000 [001] [12 events lost on CPU 1 over 7.000 us]\n");
}

#define CAT "'cpu':1,'pid':6,'tid':7,'comm':'cat',"
#define READ CAT "'provider':'fbt','module':'vmlinux','func':'vfs_read',"
#define FILL CAT "'provider':'fbt','module':'ext4','func':'fill','symbol':'fill.isra.0','nth':2,"
#define TICK CAT "'provider':'fbt','module':'vmlinux','func':'tick',"

TEST(json)
{
	static const char expected[] =
		"{'kind':'entry','ts':5000000000," READ
		"'args':{'file':'0xffff888000001000','count':4096},"
		"'addr':'0xffffffff81000000','depth':0,'call':1,'context':'task'}\n"
		"{'kind':'entry','ts':5000001000," FILL "'args':{'arg0':'0x1'},"
		"'addr':'0xffffffff81000100','depth':1,'call':2,'context':'task'}\n"
		"{'kind':'return','ts':5000003000," FILL
		"'retval':'0x0','offset':48,'duration':2000,'tail':true,"
		"'addr':'0xffffffff81000100','depth':1,'call':2,'context':'task'}\n"
		"{'kind':'entry','ts':5000004000," TICK "'args':{},"
		"'addr':'0xffffffff81000200','depth':0,'call':3,'context':'irq'}\n"
		"{'kind':'missed','ts':5000005000," TICK "'offset':48,'tail':true,"
		"'addr':'0xffffffff81000200','depth':0,'call':3,'context':'irq'}\n"
		"{'kind':'return','ts':5001500000," READ
		"'retval':-11,'errno':'EAGAIN','offset':32,'duration':1500000,"
		"'addr':'0xffffffff81000000','depth':0,'call':1,'context':'task'}\n"
		"{'kind':'lost','ts':5002000000,'cpu':1,'count':12,'until':5002007000}\n";

	make_read();
	CHECK_TEXT(synth_show(view_events_json), requoted(expected));
}

TEST(tree)
{
	make_read();
	CHECK_TEXT(synth_show(view_tree),
		   "irq, interrupting cat-7 on CPU 1 at 5.000004000\n"
		   "             | tick()  [return missed]\n"
		   "\n"
		   "cat-7 on CPU 1 at 5.000000000\n"
		   "             | vfs_read(file=0xffff888000001000, count=4096) {\n"
		   "    2.000 us |   ext4:fill#2(arg0=0x1) = 0x0\n"
		   "             |   [irq]\n"
		   "    1.500 ms | } = -EAGAIN  /* vfs_read */\n"
		   "\n"
		   "[12 events lost on CPU 1 over 7.000 us] at 5.002000000\n");
}

TEST(tree_keeps_each_call_whole)
{
	synth_begin();
	enter(AT(0), "f");
	enter(AT(2), "g");
	leave(AT(4), "g");
	leave(AT(6), "f");
	run_task(1, 8, "ls");
	enter(AT(1), "f");
	enter(AT(3), "g");
	leave(AT(5), "g");
	leave(AT(2000001), "f");
	CHECK_TEXT(synth_show(view_tree), "cat-7 on CPU 0 at 5.000000000\n"
					  "             | f() {\n"
					  "    2.000 us |   g()\n"
					  "    6.000 us | }  /* f */\n"
					  "\n"
					  "ls-8 on CPU 1 at 5.000001000\n"
					  "             | f() {\n"
					  "    2.000 us |   g()\n"
					  "    2.000 s  | }  /* f */\n");
}

TEST(tree_marks_broken_nesting)
{
	synth_begin();
	leave(AT(0), "early", 1);
	enter(AT(1), "f");
	enter(AT(2), "g");
	leave(AT(3), "f");
	enter(AT(4), "f");
	lose(1, AT(5), AT(5));
	enter(AT(6), "g");
	CHECK_TEXT(synth_show(view_tree),
		   "cat-7 on CPU 0 at 5.000000000\n"
		   "             | early(...) = 0x1  [unmatched return]\n"
		   "             | f() {\n"
		   "             |   g()  [open: no return was recorded]\n"
		   "    2.000 us | }  /* f */\n"
		   "\n"
		   "[1 event lost on CPU 0 over 0.000 us] at 5.000005000\n"
		   "\n"
		   "cat-7 on CPU 0 at 5.000004000\n"
		   "             | f()  [open: its return may be among the lost events]\n"
		   "             | g()  [open: has not returned]\n");
}

static void info_table(struct trace *trace)
{
	view_info(trace, false);
}

static void info_json(struct trace *trace)
{
	view_info(trace, true);
}

TEST(info)
{
	struct text expected = {};

	make_read();
	text_add(&expected, "events      5 (3 entries, 2 returns)\n"
			    "lost        12\n"
			    "missed      1 return\n"
			    "functions   3\n"
			    "span        1.500 ms\n"
			    "file        ");
	text_add_size(&expected, synth_save()->bytes.length);
	text_add(&expected, ", format 3, complete\n"
			    "kernel      6.1.0\n"
			    "warning     a \"probe\"\\x0awas displaced\n");
	CHECK_TEXT(synth_show(info_table), text_string(&expected));
	text_free(&expected);
}

TEST(info_json)
{
	char *expected;

	make_read();
	expected = xasprintf("{'events':5,'lost':12,'entries':3,'returns':2,'missed':1,'typed':0,"
			     "'functions':3,'first':5000000000,'last':5001500000,'bytes':%zu,"
			     "'version':3,'complete':true,'damage':0,'kernel':'6.1.0',"
			     "'warnings':['a \\'probe\\'\\u000awas displaced']}\n",
			     synth_save()->bytes.length);
	CHECK_TEXT(synth_show(info_json), requoted(expected));
	free(expected);
}

TEST(hostile_task_names_stay_text)
{
	static const struct {
		const char *comm, *shown, *json;
	} names[] = {
		{ "\033[2J\n\t\177", "\\x1b[2J\\x0a\\x09\\x7f", "\\u001b[2J\\u000a\\u0009\\u007f" },
		{ "a\"b\\", "a\"b\\", "a\\\"b\\\\" },
		{ "%s%n", "%s%n", "%s%n" },
		{ "caf\xc3\xa9", "caf\xc3\xa9", "caf\xc3\xa9" },
		{ "\xff\xc0\x80", "\\xff\\xc0\\x80", "\\uefff\\uefc0\\uef80" },
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80", "\\uefed\\uefa0\\uef80" }, /* a surrogate */
		{ "\xc2\x9b", "\\xc2\\x9b", "\\u009b" }, /* CSI */
		{ "\xe2\x80\xa8", "\\xe2\\x80\\xa8", "\\u2028" }, /* a line separator */
		/* No NUL, and cut within a character. */
		{ "0123456789abcd\xe2\x82", "0123456789abcd\\xe2\\x82",
		  "0123456789abcd\\uefe2\\uef82" },
	};
	char part[128];

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		synth_begin();
		run_task(0, 7, names[i].comm);
		enter(10, "f");
		snprintf(part, sizeof(part), "[000] %s-7 ", names[i].shown);
		CHECK_CONTAINS(synth_show(view_events), part);
		snprintf(part, sizeof(part), "%s-7 on CPU 0", names[i].shown);
		CHECK_CONTAINS(synth_show(view_tree), part);
		snprintf(part, sizeof(part), ",\"comm\":\"%s\",", names[i].json);
		CHECK_CONTAINS(synth_show(view_events_json), part);
	}
}

TEST(hostile_function_names_stay_text)
{
	const struct type *mode;

	synth_begin();
	mode = make_type(TYPE_ENUM, 4, false, MEMBERS(MEMBER("A\a")));
	declare("f\033", "m\"", make_prototype(mode, MEMBERS(MEMBER("x\n", mode))));
	enter(10, "f\033", 0);
	CHECK_CONTAINS(synth_show(view_events), "-> m\":f\\x1b(x\\x0a=A\\x07)\n");
	CHECK_CONTAINS(synth_show(view_events_json),
		       requoted("'module':'m\\'','func':'f\\u001b','args':{'x\\u000a':0}"));
}
