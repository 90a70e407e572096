// SPDX-License-Identifier: GPL-2.0
/*
 * Small files that stand for gigabytes, each read under a cap of 256 MB on the
 * address space. The sanitizers need far more, so this runs the tool as built.
 */
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/synth.h"
#include "trace/rows.h"
#include "trace/calls.h"
#include "trace/lane.h"

#define CAP 256000000
#define NO_ROOM "the limit for a file of its size"

static const u64 zeroes[CHUNK_MAX_RAW / sizeof(u64)];
static u64 now;

/* @line is for the shell, and the trace follows it. @said is part of standard error. */
static void check_tool(const char *line, int wanted, const char *said)
{
	char *command;
	const char *errors;
	int status;
	pid_t child;

	unsetenv("SYNTH_SEEDS"); /* these are too slow for a fuzzer */
	synth_end();
	trying("%s", line);
	command = xasprintf("exec ./fbtrace %s %s", line, synth_path());
	child = fork();
	if (!child) {
		if (!setrlimit(RLIMIT_AS, &(struct rlimit){ CAP, CAP }))
			execl("/bin/sh", "sh", "-c", command, NULL);
		_exit(127);
	}
	CHECK(child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status));
	errors = take_stderr();
	CHECK(!strstr(errors, "out of memory"));
	CHECK_CONTAINS(errors, said);
	CHECK_EQUAL(WEXITSTATUS(status), wanted);
	free(command);
}

/* A string of bytes that each take an escape. It lasts until the next call. */
static const char *unprintable(size_t length)
{
	static struct text text;

	text.length = 0;
	memset(text_extend(&text, length), '\033', length);
	return text_string(&text);
}

/* Keeps the records that wait for a chunk few. */
static u64 tick(void)
{
	if (++now % 512 == 0)
		synth_flush();
	return now;
}

static void add_bulk(void)
{
	add_field(FBTRACE_FIELD_BYTES, 0, 0, zeroes, 8000);
}

/* Gives each lane of these CPUs one chunk of the largest size. */
static void fill_lanes(u32 cpus, u32 lanes, const u64 *words)
{
	static u8 stored[ZSTD_COMPRESSBOUND(LEAST_EVENTS_LIMIT)];
	struct chunk_head head = { .header = { .type = CHUNK_EVENTS,
					       .summary_size = sizeof(struct events_summary),
					       .raw_size = LEAST_EVENTS_LIMIT } };

	head.header.stored_size =
		ZSTD_compress(stored, sizeof(stored), words, LEAST_EVENTS_LIMIT, 1);
	synth_flush();
	for (u32 i = 0; i < cpus * lanes; i++) {
		*(struct events_summary *)head.summary =
			(struct events_summary){ .cpu = i / lanes, .lane = i % lanes, .time = 1 };
		synth_append_head(head);
		synth_append(stored, head.header.stored_size);
	}
}

TEST(a_machine_with_1280_busy_cpus_is_read_whole)
{
	static u64 words[LEAST_EVENTS_LIMIT / sizeof(u64)];

	synth_begin();
	for (size_t at = 0; at < ARRAY_SIZE(words); at += 64)
		words[at] = 10ULL << 32 | FBTRACE_TAG(site_id("f", AT_RETURN), 64);
	fill_lanes(1280, 1, words);
	check_tool("info --json", 0, "");
	CHECK_CONTAINS(take_stdout(), "{\"events\":655360,\"lost\":0,");
}

/* Each starts with the longest record, which must be held whole, and goes on with rubbish. */
TEST(every_lane_full)
{
	static u64 words[LEAST_EVENTS_LIMIT / sizeof(u64)];

	synth_begin();
	words[0] = FBTRACE_TAG(FBTRACE_REC_RICH, 2);
	words[1] = (u64)MAX_RICH_WORDS << 32 | FBTRACE_TAG(site_id("f", AT_ENTRY), 1);
	words[2] = (u64)(MAX_RICH_WORDS - 1) * sizeof(u64) << 32 | FBTRACE_FIELD_BYTES;
	fill_lanes(TRACE_MAX_CPUS, FBTRACE_LANES, words);
	check_tool("info --json", 1, "is corrupt in 16384 places");
	CHECK_CONTAINS(take_stdout(), "{\"events\":16384,");
	check_tool("export --format trace.dat >/dev/null", 1, "is corrupt in 16384 places");
}

TEST(a_record_past_the_limit_is_a_gap)
{
	synth_begin();
	synth_append_chunk((struct chunk_head){ .header.type = CHUNK_EVENTS },
			   (u64[2 + MAX_RICH_WORDS + 1]){ FBTRACE_TAG(FBTRACE_REC_RICH, 2),
							  (MAX_RICH_WORDS + 1ULL) << 32 | 1 },
			   (2 + MAX_RICH_WORDS + 1) * sizeof(u64));
	check_tool("info", 1, "a record is malformed");
}

static void check_frame_is_damage(const void *frame, size_t size)
{
	synth_begin();
	synth_append_head((struct chunk_head){
		.header = { .type = CHUNK_INFO, .stored_size = size, .raw_size = CHUNK_MAX_RAW } });
	synth_append(frame, size);
	enter(10, "f");
	check_tool("info --json", 1, "a chunk of descriptions fails its checksum");
	CHECK_CONTAINS(take_stdout(), "{\"events\":1,");
}

/* 4 GiB of zeroes, in blocks of 128 KiB, under a window of 2 GiB or a declared size. */
TEST(zstd_frames_that_claim_more_than_their_chunks)
{
	for (int declared = 0; declared < 2; declared++) {
		struct text frame = {};

		put_number(&frame, ZSTD_MAGICNUMBER, sizeof(u32));
		put_number(&frame, declared ? 0xe0 : 0, sizeof(u8));
		put_number(&frame, declared ? 4ULL << 30 : (31 - 10) << 3, declared ? 8 : 1);
		for (u32 left = 32768; left--;)
			put_number(&frame, (128 << 10) << 3 | 2 | !left, sizeof(u32));
		check_frame_is_damage(frame.data, frame.length);
		text_free(&frame);
	}
}

/* Up to the format's 48 MiB. They differ only in @number, so they pack well. */
static void check_items_refused(enum chunk_type type, u32 count,
				void (*encode)(struct text *out, u32 number))
{
	struct text items = {};

	synth_begin();
	for (u32 number = 1; number <= count; number++) {
		encode(&items, number);
		if (items.length < CHUNK_MAX_RAW / 2 && number < count)
			continue;
		synth_append_chunk((struct chunk_head){ .header.type = type }, items.data,
				   items.length);
		items.length = 0;
	}
	text_free(&items);
	check_tool("report --summary", 1, NO_ROOM);
	CHECK_TEXT(take_stdout(), "");
}

static void encode_infos(struct text *out, u32 number)
{
	for (int i = 0; i < 1000; i++)
		text_add_bytes(out, "\2\0\0\0\0", 6);
}

static void encode_enum(struct text *out, u32 number)
{
	static struct member members[1000];
	struct type type = { .id = number, .kind = TYPE_ENUM, .size = 4, .name = "" };

	for (size_t i = 0; i < ARRAY_SIZE(members); i++)
		members[i].name = "";
	type.members.items = members;
	type.members.count = ARRAY_SIZE(members);
	type_encode(&type, out);
}

static void encode_function(struct text *out, u32 number)
{
	catalog_encode(&(struct probe){ .module = "m",
					.symbol = unprintable(FBTRACE_MAX_NAME - 1),
					.addr = number,
					.nth = number },
		       NULL, out);
}

static void encode_lonely_site(struct text *out, u32 number)
{
	catalog_encode(&(struct probe){ .module = "m",
					.symbol = "f",
					.first_site = number * CATALOG_PAGE_SITES,
					.nr_sites = 1,
					.sites = &(struct fbtrace_site_info){} },
		       NULL, out);
}

static void encode_name(struct text *out, u32 number)
{
	name_encode(&(struct place){ .addr = number }, 0, "", out);
}

TEST(millions_of_info_items_are_refused)
{
	check_items_refused(CHUNK_INFO, 8000, encode_infos);
}

TEST(millions_of_enumerators_are_refused)
{
	check_items_refused(CHUNK_TYPES, 5000, encode_enum);
}

TEST(functions_with_long_labels_are_refused)
{
	check_items_refused(CHUNK_PROBES, 60000, encode_function);
}

TEST(a_site_on_every_page_is_refused)
{
	check_items_refused(CHUNK_PROBES, FBTRACE_LAST_SITE / CATALOG_PAGE_SITES,
			    encode_lonely_site);
}

TEST(millions_of_names_are_refused)
{
	check_items_refused(CHUNK_NAMES, 1600000, encode_name);
}

/* Names from real kernels pack less well than these, and so bring more room. */
TEST(a_kernel_with_150000_functions_is_read)
{
	struct writer *writer = synth_begin();
	const struct type *integer = make_scalar(TYPE_INTEGER, 4, true), *prototype = NULL;
	u64 addr = 0xffffffff81000000;

	for (u32 i = 0; i < 2 * 150000; i++) {
		static char symbol[64];

		if (i % 2 == 0) {
			snprintf(symbol, sizeof(symbol), "some_driver_handles_%llx",
				 random_below(1ULL << 32));
			addr += 16 * (1 + random_below(64));
		}
		if (i % 8 == 0)
			prototype = make_prototype(integer, MEMBERS(MEMBER("device", integer),
								    MEMBER("flags", integer, 64)));
		writer_probe(writer,
			     &(struct probe){ .module = KERNEL_NAME,
					      .symbol = symbol,
					      .addr = addr,
					      .kind = i % 2,
					      .first_site = FBTRACE_FIRST_SITE + i,
					      .nr_sites = 1,
					      .sites = &(struct fbtrace_site_info){} },
			     prototype);
	}
	check_tool("info --json", 0, "");
	CHECK_CONTAINS(take_stdout(), "\"functions\":150000,");
}

TEST(a_snapshot_of_256_mib)
{
	struct writer *writer = synth_begin();

	for (int i = 0; i < 64; i++)
		writer_chunk(writer, CHUNK_ROWS, &(struct rows_summary){ 1 },
			     sizeof(struct rows_summary), zeroes, sizeof(zeroes));
	enter(10, "f");
	check_tool("report", 1, NO_ROOM ", for its aggregations");
	CHECK_CONTAINS(take_stdout(), "-> f()");
}

TEST(a_million_keys)
{
	struct writer *writer = synth_begin();
	u16 output = declare_output(OUTPUT_AGGREGATION, FBTRACE_AGGREGATE_COUNT, "n");
	static u64 rows[70000][7];

	writer_flush(writer);
	for (u64 key = 0; key < 15 * ARRAY_SIZE(rows);) {
		for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
			rows[i][0] = sizeof(rows[i]);
			rows[i][4] = (u64)output << 16;
			rows[i][5] = 8ULL << 32 | FBTRACE_FIELD_INTEGER;
			rows[i][6] = key++;
		}
		writer_chunk(writer, CHUNK_ROWS, &(struct rows_summary){ 1 },
			     sizeof(struct rows_summary), rows, sizeof(rows));
	}
	check_tool("report >/dev/null", 1, NO_ROOM ", for its aggregations");
}

/* However well they pack, the writer leaves the reader room for them. */
TEST(rows_of_over_256_mib_are_read_whole)
{
	struct writer *writer = synth_begin();
	u16 output = declare_output(OUTPUT_AGGREGATION, FBTRACE_AGGREGATE_COUNT, "n");
	static u64 row[1000] = { sizeof(row), 1 }, run[100][1000];
	struct trace *trace;
	struct rows rows;

	row[4] = (u64)output << 16;
	row[5] = (sizeof(row) - 6 * sizeof(u64)) << 32 | FBTRACE_FIELD_STRING;
	writer_flush(writer);
	writer_begin_rows(writer);
	for (size_t i = 0; i < ARRAY_SIZE(run); i++)
		memcpy(run[i], row, sizeof(row));
	for (int i = 0; i < 340; i++)
		writer_rows(writer, (const u8 *)run, sizeof(run));
	unsetenv("SYNTH_SEEDS");
	trace = synth_open();
	rows = rows_gather(trace);
	CHECK_EQUAL(rows.list.items[0]->count, 34000);
	rows_free(&rows);
	CHECK(!trace_close(trace));
}

TEST(a_million_open_calls)
{
	synth_begin();
	for (u32 tid = 1; tid <= 400; tid++) {
		run_task(0, tid, "deep");
		for (int depth = 0; depth < 4096 / 2 + 1; depth++)
			enter(++now, "f");
	}
	check_tool("report --summary", 1, NO_ROOM ", for its tasks and open calls");
	CHECK_CONTAINS(take_stdout(), "819600 open");
	check_tool("report --errors", 1, NO_ROOM);
}

TEST(a_flood_of_tasks)
{
	synth_begin();
	for (u32 tid = 1; tid <= 250000; tid++) {
		put_task((struct fbtrace_task){ .key = tid });
		enter(1, "f");
	}
	check_tool("report --summary", 1, NO_ROOM ", for its tasks and open calls");
	CHECK_CONTAINS(take_stdout(), "250000 open");
}

/* These three keep the arguments of an open call, each in its own way. */
TEST(open_calls_with_long_arguments)
{
	char string[8000];

	memset(string, 'x', sizeof(string));
	synth_begin();
	declare("f", .prototype = make_prototype(
			     make_scalar(TYPE_VOID, 0, false),
			     MEMBERS(MEMBER("s", make_scalar(TYPE_POINTER, 8, false)))));
	for (u32 tid = 1; tid <= 20000; tid++) {
		put_task((struct fbtrace_task){ .key = tid });
		add_field(FBTRACE_FIELD_ARGUMENT, 0, 0, string, sizeof(string));
		enter_rich(tick(), "f", 1);
	}
	check_tool("report --errors", 1, NO_ROOM);
	check_tool("report --tree >/dev/null", 1, NO_ROOM);
	check_tool("export --format chrome >/dev/null", 1, NO_ROOM);
}

TEST(held_entries_need_not_fit_in_memory)
{
	writer_info_number(synth_begin(), "slower_than", 5);
	declare("f", .conditional = true);
	for (int i = 0; i < 40000; i++) {
		add_words(FBTRACE_FIELD_FRAME, FBTRACE_FIELD_WHOLE_CALL, WORDS(1, 0));
		add_bulk();
		leave_rich(tick(), "f");
	}
	check_tool("info --json", 0, "");
	CHECK_CONTAINS(take_stdout(), "\"entries\":40000,\"returns\":40000,");
}

static void fail_with_bulk(const char *symbol, int error)
{
	add_bulk();
	enter_rich(tick(), symbol);
	leave(tick(), symbol, -(u64)error);
}

/* Each open call would remember eight failures of 8 KB. */
TEST(errors_forgets_callees_past_its_cap)
{
	synth_begin();
	for (int depth = 0; depth < 4000; depth++) {
		enter(tick(), "caller");
		for (int error = 1; error <= 8; error++)
			fail_with_bulk("callee", error);
	}
	for (int depth = 0; depth < 4000; depth++)
		leave(tick(), "caller", -1ULL);
	check_tool("report --errors", 0, "");
	CHECK_CONTAINS(take_stdout(), "[too many failures at once: callees are missing]");
}

/* Each path would keep an example of 8 KB. */
TEST(errors_counts_the_paths_past_its_cap)
{
	static char symbols[1000][8];
	size_t shown = 0;
	char *warning;

	synth_begin();
	for (size_t i = 0; i < ARRAY_SIZE(symbols); i++) {
		snprintf(symbols[i], sizeof(symbols[i]), "f%zu", i);
		for (int error = 1; error <= 33; error++)
			fail_with_bulk(symbols[i], error);
	}
	check_tool("report --errors", 0, "");
	for (const char *at = take_stdout(); *at; at++)
		shown += *at == '[' && at[1] == 'o';
	CHECK(shown > 3000);
	warning = xasprintf(" %zu failed calls are left out", 33000 - shown);
	check_tool("report --errors >/dev/null", 0, warning);
	free(warning);
}

/* An event of 8 KB refers to a description a thousand times. */
TEST(one_event_makes_only_so_much_text)
{
	static const char *const lines[] = { "report --tree", "report --json",
					     "export --format csv", "export --format chrome" };
	static struct synth_member members[1000];
	struct writer *writer = synth_begin();
	const struct type *pointer = make_scalar(TYPE_POINTER, 8, false);
	char format[FBTRACE_MAX_STRING + 1] = "";
	u16 blank_lines =
		declare_output(OUTPUT_PRINTF, 0, memset(format, '\n', sizeof(format) - 1));
	u16 long_label = declare_output(OUTPUT_TRACE, 0, unprintable(1 << 20));

	for (size_t i = 0; i + 1 < ARRAY_SIZE(members); i++)
		members[i] = (struct synth_member)MEMBER("s", pointer);
	declare("f", .prototype = make_prototype(pointer, members));
	writer_name(writer, &(struct place){ .is_return = true }, 0, unprintable(1 << 20));
	for (int depth = 0; depth < 200; depth++)
		enter(tick(), "g");

	add_field(FBTRACE_FIELD_ARGUMENT, 0, 0, unprintable(8000), 8000);
	enter_rich(tick(), "f", 1);
	for (int i = 0; i < 1000; i++)
		add_output(blank_lines);
	enter_rich(tick(), "g");
	for (int i = 0; i < 500; i++) {
		add_output(long_label);
		add_field(FBTRACE_FIELD_STRING, 0, 0, NULL, 0);
	}
	enter_rich(tick(), "g");
	add_output(long_label);
	add_field(FBTRACE_FIELD_STACK, 0, 0, zeroes, 8000);
	enter_rich(tick(), "g");

	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		char line[64];

		snprintf(line, sizeof(line), "%s >/dev/null", lines[i]);
		check_tool(line, 0, "");
	}
}

TEST(many_stacks_share_one_long_name)
{
	const char *symbol = unprintable(FBTRACE_MAX_NAME - 1);

	synth_begin();
	for (u32 tid = 1; tid <= 40; tid++) {
		run_task(0, tid, (char[]){ (char)('A' + tid), '\0' });
		for (int depth = 0; depth < 4096; depth++)
			enter(++now, symbol);
		end_task(now, tid);
	}
	check_tool("export --format folded", 0, "no call has a duration");
}

TEST(many_call_sites_share_one_long_name)
{
	struct writer *writer = synth_begin();
	static char symbols[300][8];

	for (u64 addr = 1; addr <= 300; addr++)
		writer_name(writer, &(struct place){ addr, .is_return = true }, 0,
			    unprintable(4000));
	for (size_t i = 0; i < ARRAY_SIZE(symbols); i++) {
		snprintf(symbols[i], sizeof(symbols[i]), "f%zu", i);
		declare(symbols[i], .points = FBTRACE_POINT_BIT(FBTRACE_ENTRY),
			.flags = FBTRACE_PROBE_CALL_SITE);
		for (u64 addr = 1; addr <= 300; addr++)
			enter(++now, symbols[i], addr);
	}
	check_tool("export --format dot >/dev/null", 0, "");
}

TEST(megabytes_of_code)
{
	static u64 code[(3U << 20) / sizeof(u64)];
	struct writer *writer = synth_begin();

	memset(code, 0xc3, sizeof(code));
	*(struct fbtrace_code *)code = (struct fbtrace_code){ .size = sizeof(code) - sizeof(u64) };
	writer_probe(writer,
		     &(struct probe){ .module = KERNEL_NAME,
				      .symbol = "f",
				      .kind = FBTRACE_KIND_BRANCH,
				      .targets = code,
				      .nr_parts = 1 },
		     NULL);
	check_tool("report --edges >/dev/null", 0, "");
}
