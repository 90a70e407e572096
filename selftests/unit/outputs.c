// SPDX-License-Identifier: GPL-2.0
/* What report prints for fields, aggregations and held entries. */
#include "lib/show.h"
#include "trace/held.h"
#include "view/profile.h"
#include "view/view.h"

#define INDENT "                       "

static void begin_printf(const char *format)
{
	synth_begin();
	add_output(declare_output(OUTPUT_PRINTF, 0, format));
}

/* The lines below an event that has the fields so far. */
static const char *shown_fields(void)
{
	const char *event;

	enter_rich(1000, "f");
	event = strchr(synth_show(view_events), '\n');
	CHECK(event);
	return event + 1;
}

TEST(printf_converts_as_c_does)
{
	begin_printf("%d %x %llx|%+05d|%-4u|%#o|%c|%p|%5s|%-5.2s|100%%\n");
	add_integer(-1, 4, FBTRACE_FIELD_SIGNED);
	add_integer(-1, 4, FBTRACE_FIELD_SIGNED);
	add_integer(-1, 8, FBTRACE_FIELD_SIGNED);
	add_integer(42, 4, FBTRACE_FIELD_SIGNED);
	add_integer(7, 4, 0);
	add_integer(8, 4, 0);
	add_integer('A', 1, 0);
	add_integer(0x1000, 8, FBTRACE_FIELD_POINTER);
	add_string("abc", 0);
	add_string("abc", 0);
	CHECK_TEXT(shown_fields(), INDENT
		   "-1 ffffffff ffffffffffffffff|+0042|7   |010|A|0x1000|  abc|ab   |100%\n");
}

TEST(printf_marks_partial_strings)
{
	begin_printf("%s %s\n");
	add_string("/usr/li", FBTRACE_FIELD_CUT);
	add_words(FBTRACE_FIELD_STRING, FBTRACE_FIELD_UNREADABLE, WORDS(0x10));
	CHECK_TEXT(shown_fields(), INDENT "/usr/li... <unreadable 0x10>\n");
}

TEST(hostile_strings_stay_text)
{
	begin_printf("\033[2J%s %c %n %s %d %s %");
	add_string("%n\033[0m\n", 0);
	add_integer('\a', 1, 0);
	add_integer(1, 8, 0);
	add_integer(2, 8, 0);
	add_string("three", 0);
	CHECK_TEXT(shown_fields(), INDENT "\\x1b[2J%n\\x1b[0m\\x0a \\x07 1 2 three % %\n");
}

TEST(printf_width_is_bounded)
{
	begin_printf("%99999999999999999999d");
	add_integer(1, 4, 0);
	CHECK_EQUAL(strlen(shown_fields()), strlen(INDENT "\n") + 4097);
}

TEST(printf_precision_reaches_as_far_as_the_parser_allows)
{
	char string[4001] = "";

	begin_printf("%.3000s");
	add_string(memset(string, 'x', sizeof(string) - 1), 0);
	CHECK_EQUAL(strlen(shown_fields()), strlen(INDENT "\n") + 3000);
}

TEST(stacks_take_the_names_of_their_time)
{
	struct writer *writer = synth_begin();
	struct place user = { 0x401000, 7, .is_user = true };

	writer_name(writer, &(struct place){ .addr = 0x100 }, 0, "f");
	writer_name(writer, &(struct place){ 0x200, .is_return = true }, 0, "caller+0x5");
	writer_name(writer, &user, 0, "before_exec");
	writer_name(writer, &user, 1000, "main");
	writer_name(writer, &user, 1001, "after_exec");
	add_output(declare_output(OUTPUT_TRACE, 0, "stack()"));
	add_words(FBTRACE_FIELD_STACK, FBTRACE_FIELD_CUT, WORDS(0x100, 0x200, 0x300));
	add_output(declare_output(OUTPUT_TRACE, 0, "ustack()"));
	add_words(FBTRACE_FIELD_USER_STACK, 0, WORDS(7, 0x401000));
	CHECK_TEXT(shown_fields(), "                         f\n"
				   "                         caller+0x5\n"
				   "                         0x300\n"
				   "                         [cut short]\n"
				   "                         main\n");
}

static void view_tables(struct trace *trace)
{
	view_aggregations(trace, ROWS_ALL);
}

static void put_bucket(u16 output, s64 bucket, u64 count)
{
	add_output(output);
	add_integer(bucket, 8, FBTRACE_FIELD_SIGNED);
	put_row(count, bucket * (s64)count);
}

TEST(histogram_adds_the_cpus_of_the_last_snapshot)
{
	u16 output;

	synth_begin();
	output = declare_output(OUTPUT_AGGREGATION, FBTRACE_AGGREGATE_QUANTIZE, "sizes");
	put_bucket(output, 64, 1);
	put_snapshot();
	put_bucket(output, 4, 30);
	put_bucket(output, -1, 1);
	put_bucket(output, 1, 20);
	put_bucket(output, 4, 10);
	put_snapshot();
	CHECK_TEXT(
		synth_show(view_tables),
		"\n@sizes (quantize)\n"
		"                from                                                   count\n"
		"                  -1 |#                                       |            1\n"
		"                   0 |                                        |            0\n"
		"                   1 |####################                    |           20\n"
		"                   2 |                                        |            0\n"
		"                   4 |########################################|           40\n");
}

TEST(held_entries_are_put_back_in_order)
{
	writer_info_number(synth_begin(), "slower_than", 500);
	declare("outer", .conditional = true);
	declare("inner", .conditional = true);
	add_words(FBTRACE_FIELD_FRAME, FBTRACE_FIELD_WHOLE_CALL, WORDS(1000, 1, 0xb));
	leave_rich(3000, "inner", 0);
	add_words(FBTRACE_FIELD_FRAME, FBTRACE_FIELD_WHOLE_CALL, WORDS(1000, 1, 0xa));
	leave_rich(4000, "outer", 1);
	CHECK_TEXT(
		synth_show(view_events),
		"     0.000001000 [001] cat-7                         -> outer(arg0=0xa)\n"
		"     0.000001000 [001] cat-7                         -> inner(arg0=0xb)\n"
		"     0.000003000 [000] cat-7                         <- inner+0x20 = 0x0  2.000 us\n"
		"     0.000004000 [000] cat-7                         <- outer+0x20 = 0x1  3.000 us\n");
}

/* The return may be that of a later call, whose entry the condition left out. */
TEST(conditional_probes_are_not_paired)
{
	synth_begin();
	declare("f", .conditional = true);
	enter(1000, "f");
	leave(2000, "f");
	CHECK_CONTAINS(synth_show(view_events), "<- f+0x20\n");
}

/* Each outer call returns after all that it holds, so its entry is in a later run than theirs. */
TEST(held_entries_merge_across_runs)
{
	struct profile *profile;
	struct trace *trace;

	held_run_size = 1000;
	synth_begin();
	declare("outer", .conditional = true);
	declare("inner", .conditional = true);
	for (u64 start = 1000; start < 11000; start += 1000) {
		for (u64 at = start + 10; at < start + 510; at += 10) {
			add_words(FBTRACE_FIELD_FRAME, FBTRACE_FIELD_WHOLE_CALL, WORDS(at, 0));
			leave_rich(at + 8, "inner");
		}
		add_words(FBTRACE_FIELD_FRAME, FBTRACE_FIELD_WHOLE_CALL, WORDS(start, 0));
		leave_rich(start + 900, "outer");
	}
	trace = synth_open();
	profile = profile_gather(trace);
	profile_sort(profile, MEASURE_TOTAL);
	CHECK_EQUAL(profile->tallies.items[0]->total.time, 10ULL * 900);
	CHECK_EQUAL(profile->tallies.items[0]->self.time, 10ULL * (900 - 50 * 8));
	profile_free(profile);
	CHECK(!trace_close(trace));
}

TEST(half_a_snapshot_replaces_none)
{
	struct writer *writer = synth_begin();
	u16 output = declare_output(OUTPUT_AGGREGATION, FBTRACE_AGGREGATE_COUNT, "n");
	const u64 part[] = { 5 * sizeof(u64), 1, 0, 0, (u64)output << 16 };
	const struct synth_file *file;
	struct trace *trace;

	add_output(output);
	put_row(7, 0);
	put_snapshot();
	writer_begin_rows(writer);
	writer_rows(writer, (const u8 *)part, sizeof(part));
	file = synth_save();
	synth_replace(file->bytes.data, file->chunks.items[file->chunks.count - 1].start);
	trace = synth_open();
	view_aggregations(trace, ROWS_JSON);
	CHECK_CONTAINS(take_stdout(), "\"value\":7,");
	CHECK(trace_close(trace));
	CHECK_CONTAINS(take_stderr(), "incomplete");
}

/* The entry may have been on another CPU, whose counters have nothing to do with this one's. */
TEST(a_return_does_not_take_its_entrys_counters)
{
	struct events *events;
	struct trace *trace;

	synth_begin();
	add_words(FBTRACE_FIELD_FRAME, 0, WORDS(1000, 1));
	add_words(FBTRACE_FIELD_COUNTERS, 0, WORDS(5000));
	leave_rich(2000, "f");
	trace = synth_open();
	events = events_open(trace);
	CHECK_EQUAL(events_next(events)->nr_counters, 0);
	events_close(events);
	CHECK(!trace_close(trace));
}
