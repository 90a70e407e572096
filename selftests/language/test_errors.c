// SPDX-License-Identifier: GPL-2.0
/* A message says where, what, and what to write instead. */
#include <unistd.h>

#include "fixture.h"

static const struct {
	const char *text, *message;
} errors[] = {
	{ "", "1:1: expected a probe" },
	{ "f\r\n{\r\n\ttrace(cuont);\r\n}", "3:8: f has no argument 'cuont'; did you mean count?" },
	{ "f /\"\xc3\xa9\" == excename/",
	  "1:11: f has no argument 'excename'; did you mean execname?" },
	{ "f /zzz/", "it has item, pair, count, cpu" },
	{ "f /item->nubmer/", "1:10: struct item has no member 'nubmer'; did you mean number?" },
	{ "f /item.next/", "write ->next" },
	{ "f /pair->low/", "write .low" },
	{ "f /arg0->next/", "cast it" },
	{ "f /pair/", "name a member" },
	{ "f /(struct none *)0/", "no such type as 'none'" },
	{ "f /args[4]/", "f has 4 arguments" },
	{ "f:return /arg2/", "arguments by name" },
	{ "f:entry /retval/", "1:10: retval is known only at a return" },
	{ "f+4 /retval/", "f+4 is an instruction" },
	{ "f:branch /pid/", "f:branch only counts" },
	{ "f /rax/", "f has no argument 'rax'" },
	{ "f { prinft(\"\") }",
	  "1:5: there is no function 'prinft'; did you mean printf or print?" },
	{ "f { @ = cuont() }", "did you mean count?" },
	{ "f { printf(\"%s\", pid) }", "1:18: %s needs a string" },
	{ "f { printf(\"%d\", comm) }", "%d needs a number" },
	{ "f { printf(\"%d\") }", "%d has no value" },
	{ "f { printf(\"a\", 1) }", "1:17: the format has no conversion" },
	{ "f { printf(\"%f\", 1) }", "floating point ('%f')" },
	{ "f { @a = count(); @a = sum(1) }", "1:19: @a already uses count()" },
	{ "f { @a[1] = count() } g { @a = count() }", "@a already has 1 key" },
	{ "f { @[1,2,3,4,5,6,7,8,9] = count() }", "at most 8 keys" },
	{ "f /comm == 1/", "cannot be compared with an integer" },
	{ "f /pid = 1/", "1:8: to compare, use ==" },
	{ "f /pid == 1", "the '/' that ends the predicate" },
	{ "f { trace(1)", "but the text ends" },
	{ "f /* x", "1:3: this comment never ends" },
	{ "f /\"x/", "closing \" is missing" },
	{ "f /99999999999999999999/", "does not fit" },
	{ "f /1.5ms/", "floating point" },
	{ "f /\033/", "f /\\x1b/" },
	{ "f\nsched::read:entry", "2:1: in this probe" },
	{ "#include <x.h>", "the preprocessor, -C" },
	{ "f { @ = hist(count) }", "use quantize()" },
	{ "f { @[kstack] = count() }", "use stack()" },
};

static const char *expect_message(const struct target *target, const char *text, bool builds,
				  const char *wanted)
{
	struct build build;
	const char *said;
	bool built;

	capture_start();
	built = try_build(&build, target, text, 0);
	said = capture_end();
	if (built != builds || !strstr(said, wanted))
		die("%.80s gave \"%s\", not \"%s\"", text, said, wanted);
	if (strstr(strstr(said, wanted) + 1, builds ? "warning: " : "error: "))
		die("%.80s gave several messages", text);
	build_free(&build);
	return said;
}

static void expect_limit(const char *start, const char *open, const char *close, size_t count,
			 const char *end, const char *wanted)
{
	struct text text = {};

	text_add(&text, start);
	for (size_t i = 0; i < count; i++)
		text_add(&text, open);
	text_add(&text, *close ? "1" : "");
	for (size_t i = 0; i < count; i++)
		text_add(&text, close);
	text_add(&text, end);
	expect_message(&structs, text_string(&text), false, wanted);
	text_free(&text);
}

static void inlines_cannot_multiply(void)
{
	struct text text = {};

	text_add(&text, "inline int a0 = pid;");
	for (int i = 0; i < 60; i++)
		text_addf(&text, "inline int a%d = a%d + a%d;", i + 1, i, i);
	text_add(&text, "f { trace(a60); }");
	expect_message(&structs, text_string(&text), false, "too large");
	text_free(&text);
}

/* The parser looks ahead at each one. Had it looked to the end of the text, this would time out. */
static void many_slashes(void)
{
	struct text text = {};

	for (int clause = 0; clause < 1000; clause++) {
		text_add(&text, "f/a");
		for (int i = 0; i < 500; i++)
			text_add(&text, "/a");
		text_add(&text, "/;");
	}
	text_add(&text, "%");
	alarm(30);
	expect_message(&structs, text_string(&text), false, "in this probe");
	text_free(&text);
}

int main(void)
{
	struct target inside = no_prototype;

	inside.is_instruction = true;
	expect_message(&inside, "f+4 /count/", false, "name a register, such as rdi");
	expect_message(&inside, "f+4 /r16/", false, "name a register, such as rdi");
	expect_message(&inside, "f+4 /arg6/", false, "arg5 is the last");
	for (size_t i = 0; i < ARRAY_SIZE(errors); i++)
		expect_message(&structs, errors[i].text, false, errors[i].message);
	expect_message(&returns_nothing, "f /retval/", false, "f returns nothing");
	expect_message(&no_prototype, "f /file/", false, "use arg0");
	expect_message(&structs, "f\n\t/pid +* /", false, "  /pid +* /\nfbtrace:            ^\n");

	expect_message(&structs, "f /cpu || cpu/ f /cpu/", true, "write args.cpu");
	expect_message(&structs, "f:entry, f:return /count < 0/", true, "never below 0");

	expect_limit("f /", "(", ")", 100000, "/", "nest at most 64");
	expect_limit("f /", "!", "", 100000, "1/", "nest at most 64");
	expect_limit("f /", "1+", "", 100000, "1/", "at most 512 operators");
	expect_limit("f /", "pid+(", ")", 40, "/", "32 registers");
	expect_limit("", "f ", "", 2000, "", "at most 1024 clauses");
	expect_limit("f {", "exit(1);", "", 5000, "}", "at most 4096 actions");
	expect_limit("f {", "trace(pid + tid + cpu);", "", 4000, "}",
		     "more than 32768 instructions");
	expect_limit("f {", "if (1) ", "", 1000, "; }", "nest at most 64");
	expect_limit("", "struct { ", "", 1000, "", "nest at most 64");
	expect_limit("int a", "[1]", "", 1000, "; f", "at most 64");
	expect_limit("int ", "(*", "", 1000, "", "nest at most 64");
	inlines_cannot_multiply();
	expect_limit("f", " ", "", 1 << 20, "", "at most 1 MiB");
	many_slashes();
	return 0;
}
