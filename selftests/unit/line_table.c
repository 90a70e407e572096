// SPDX-License-Identifier: GPL-2.0
/* Source lines, with this program's own debug info standing in for the kernel's. */
#include "base/elf_file.h"

/* The auxiliary vector has one too. */
#undef AT_ENTRY

#include "lib/synth.h"
#include "trace/line_table.h"

#define SELF "/proc/self/exe"

static const char *own_id(void)
{
	static struct text text;
	struct elf_file file = elf_file_open(SELF);

	CHECK(elf_file_build_id(file, &text));
	dwfl_end(file.session);
	return text_string(&text);
}

/* Returns the line, or 0. */
static unsigned int find(const char *symbol, s32 offset)
{
	struct trace *trace = synth_open();
	struct line_table *lines = line_table_open(trace, (const char *[]){ SELF }, 1);
	struct function function = { .module = KERNEL_NAME, .symbol = (char *)symbol };
	struct file_line line;
	bool found = line_table_find(lines, &function, offset, &line);

	if (found)
		CHECK_TEXT(line.file, "selftests/unit/line_table.c");
	line_table_close(lines);
	trace_close(trace);
	return found ? line.line : 0;
}

TEST(found_by_symbol)
{
	const unsigned int brace = __LINE__ - 1;

	writer_info(synth_begin(), BUILD_ID_KEY KERNEL_NAME, own_id());
	CHECK_EQUAL(find("test_found_by_symbol", 0), brace);
	CHECK_EQUAL(find("test_found_by_symbol", -1), 0);
	CHECK_EQUAL(find("no_such_function", 0), 0);
}

TEST(never_from_another_build)
{
	struct writer *writer;

	writer_info(synth_begin(), BUILD_ID_KEY KERNEL_NAME, "0123abcd");
	CHECK_EQUAL(find("test_found_by_symbol", 0), 0);
	CHECK_CONTAINS(take_stderr(), SELF " is from another build");

	writer = synth_begin();
	writer_info(writer, BUILD_ID_KEY KERNEL_NAME, "0123abcd");
	writer_info(writer, BUILD_ID_KEY KERNEL_NAME, own_id());
	CHECK_EQUAL(find("test_found_by_symbol", 0), 0);
	CHECK_CONTAINS(take_stderr(), "does not name one build");

	synth_begin();
	CHECK_EQUAL(find("test_found_by_symbol", 0), 0);
	CHECK_CONTAINS(take_stderr(), "does not name one build");
}
