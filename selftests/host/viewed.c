// SPDX-License-Identifier: GPL-2.0
/* Writes the traces of test_viewer.py. This program's debug info stands in for the kernel's. */
#include <errno.h>

#include "base/elf_file.h"

/* The auxiliary vector has one too. */
#undef AT_ENTRY

#include "lib/synth.h"

static u64 now;

static u64 tick(void)
{
	return now += 1000;
}

static void call(const char *symbol, u64 argument, u64 duration, int result)
{
	enter(tick(), symbol, argument);
	leave(now += duration, symbol, result);
}

static void save(const char *path)
{
	const struct text *bytes = &synth_save()->bytes;
	FILE *file = fopen(path, "w");

	CHECK(file);
	CHECK(fwrite(bytes->data, bytes->length, 1, file));
	CHECK(!fclose(file));
}

static void declare_typed(const char *symbol)
{
	const struct type *number = make_scalar(TYPE_INTEGER, sizeof(int), true);

	declare(symbol, .prototype = make_prototype(number, MEMBERS(MEMBER("n", number))));
}

static void interrupt(void)
{
	set_context(FBTRACE_CONTEXT_IRQ);
	call("timer", 0, 300, 1);
	set_context(FBTRACE_CONTEXT_TASK);
}

TEST(loops)
{
	synth_begin();
	declare_typed("serve");
	declare_typed("poll");
	declare_typed("probe");
	enter(tick(), "serve", 1);
	for (int i = 0; i < 35000; i++) {
		call("poll", i, i == 30000 ? 5000 : 100, i == 20000 ? -EIO : 0);
		if (i == 100)
			interrupt();
	}
	for (int i = 0; i < 20; i++) {
		call("get", i, 10, 0);
		call("put", i, 20, 0);
	}
	for (int i = 0; i < 50; i++)
		call("probe", i, 10, -ENOENT);
	leave(tick(), "serve", -EINVAL);
	call("poll", 77, 400, 0);
	save("loops.trace");
}

/* Every kind of line that a tree has. */
TEST(kinds)
{
	static const struct fbtrace_event_type request = { "request",
							   { { "id", FBTRACE_SIGNED } } };

	synth_begin();
	declare("seen", .points = 1 << FBTRACE_ENTRY);
	leave(tick(), "early", 0);
	enter(tick(), "outer", 1);
	interrupt();
	switch_out(tick(), 7, FBTRACE_TASK_SLEEPING);
	wake(tick(), 7, (struct fbtrace_task){ .key = 9, .pid = 9, .tid = 9, .comm = "waker" });
	switch_in(tick(), 7);
	add_integer(3, sizeof(u64), FBTRACE_FIELD_SIGNED);
	put_typed(tick(), &request);
	enter(tick(), "seen", 2);
	add_output(declare_output(OUTPUT_PRINTF, 0, "one\ntwo\n"));
	enter_rich(tick(), "chatty", 3);
	leave(tick(), "chatty", -EPERM);
	enter(tick(), "jumper");
	miss(tick(), "jumper");
	leave(tick(), "outer", 0);
	enter(tick(), "cut");
	lose(12, now + 1, now + 500);
	run_task(0, 7, "cat");
	enter(tick(), "stuck");
	call("last", 0, 10, 0);
	save("kinds.trace");
}

TEST(hostile)
{
	static const char *const names[] = {
		"\033[2J\033]0;x\a", "a\nb\r\t\b%s%n", "\xff\xc2\x9b\xe2\x80\xae",
		"漢字漢字漢",	     "e\u0301e\u0301", "sixteen-letters!",
	};

	synth_begin();
	for (u32 i = 0; i < ARRAY_SIZE(names); i++) {
		run_task(0, 20 + i, names[i]);
		call("f\033[31m", 0, 10, 0);
	}
	save("hostile.trace");
}

TEST(deep)
{
	synth_begin();
	for (int i = 0; i < 300; i++)
		enter(tick(), "nest", i);
	enter(tick(), "wordy", ~0ULL, ~0ULL, ~0ULL, ~0ULL, ~0ULL, 0xabcdef);
	leave(tick(), "wordy", -EIO);
	for (int i = 0; i < 300; i++)
		leave(tick(), "nest", 0);
	save("deep.trace");
}

TEST(long)
{
	synth_begin();
	for (int i = 0; i < 300000; i++)
		call("spin", i, 10, 0);
	save("long.trace");
}

TEST(empty)
{
	synth_begin();
	save("empty.trace");
}

TEST(source)
{
	struct elf_file self = elf_file_open("/proc/self/exe");
	struct text id = {};

	CHECK(elf_file_build_id(self, &id));
	writer_info(synth_begin(), BUILD_ID_KEY KERNEL_NAME, text_string(&id));
	call("test_source", 0, 10, 0);
	save("source.trace");
	dwfl_end(self.session);
	text_free(&id);
}
