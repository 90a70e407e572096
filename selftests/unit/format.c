// SPDX-License-Identifier: GPL-2.0
/* Files that are refused, the format's limits, and its room for extension. */
#include <unistd.h>

#include "lib/show.h"

#define ONE_ENTRY "     0.000000010 [000] cat-7                         -> f()\n"

static void check_refused(const char *reason)
{
	CHECK(!trace_open(synth_path()));
	CHECK_CONTAINS(take_stderr(), reason);
}

TEST(empty_file)
{
	synth_replace("", 0);
	check_refused(" is empty\n");
}

TEST(not_a_trace)
{
	synth_replace("#!/bin/sh\necho hello, world\n", 28);
	check_refused(" is not an fbtrace trace\n");
	synth_replace("x", 1);
	check_refused(" is not an fbtrace trace\n");
}

/* The pipe stays open, so a reader that waited for its end would time out. */
TEST(endless_rubbish_in_a_pipe)
{
	int ends[2];

	CHECK(!pipe(ends) && write(ends[1], "y\ny\n", 4) == 4 && !dup2(ends[0], STDIN_FILENO));
	CHECK(!trace_open("-"));
	CHECK_CONTAINS(take_stderr(), "standard input is not an fbtrace trace\n");
}

TEST(newer_version)
{
	struct file_header header = { .version = TRACE_VERSION + 1 };

	memcpy(header.magic, TRACE_MAGIC, sizeof(header.magic));
	synth_replace(&header, sizeof(header));
	check_refused("has format version 4, and this fbtrace reads up to 3; use a newer one");
}

TEST(unreadable_paths)
{
	CHECK(!trace_open("no/such.trace"));
	CHECK_CONTAINS(take_stderr(), "cannot open no/such.trace: No such file or directory");
	CHECK(!trace_open("."));
	CHECK_CONTAINS(take_stderr(), "cannot read .: Is a directory");
}

/* Traces that are kept must stay readable, so these numbers are not taken from the headers. */
TEST(bytes_of_the_smallest_trace)
{
	static const u32 expected[] = { 0x54424689, 0x0a1a0a0d, 3, 0, 0x4b4843fb,
					0xb21483,   6,		0, 0, 0 };
	const struct synth_file *file;

	synth_begin();
	file = synth_save();
	CHECK_EQUAL(file->bytes.length, sizeof(expected));
	CHECK(!memcmp(file->bytes.data, expected, file->bytes.length));
}

static void check_claim_is_damage(struct chunk_header header, struct events_summary summary)
{
	struct chunk_head head = { .header = header };
	struct trace *trace;

	head.header.summary_size = sizeof(summary);
	memcpy(head.summary, &summary, sizeof(summary));
	synth_begin();
	synth_append_head(head);
	enter(10, "f");
	trace = synth_open();
	CHECK(trace->damage == 1 && trace->lanes.count == 1);
	view_events(trace);
	CHECK_TEXT(take_stdout(), ONE_ENTRY);
	CHECK_EQUAL(trace_close(trace), -1);
}

TEST(chunks_past_the_limits_are_skipped)
{
	static const struct {
		struct chunk_header header;
		struct events_summary summary;
	} claims[] = {
		{ .header = { .type = CHUNK_TYPES, .raw_size = ~0U } },
		{ .header = { .type = CHUNK_INFO, .stored_size = ~0U } },
		{ .header = { .type = CHUNK_PROBES, .raw_size = CHUNK_MAX_RAW + 1 } },
		{ .header = { .type = CHUNK_EVENTS, .raw_size = CHUNK_MAX_RAW + 8 } },
		{ .header = { .type = CHUNK_EVENTS, .raw_size = 12 } },
		{ { .type = CHUNK_EVENTS }, { .cpu = TRACE_MAX_CPUS } },
		{ { .type = CHUNK_EVENTS }, { .lane = TRACE_LANES } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(claims); i++) {
		trying("claim %zu", i);
		check_claim_is_damage(claims[i].header, claims[i].summary);
	}
}

TEST(gigabytes_of_descriptions_are_refused)
{
	synth_begin();
	for (int i = 0; i < 10000; i++)
		synth_append_head((struct chunk_head){
			.header = { .type = CHUNK_TYPES, .raw_size = CHUNK_MAX_RAW } });
	synth_end();
	check_refused("describes more than 48 MiB of functions and types");
}

static void append_items(enum chunk_type type, struct text *items)
{
	synth_append_chunk((struct chunk_head){ .header.type = type }, items->data, items->length);
	text_free(items);
}

TEST(type_with_billions_of_members_is_dropped)
{
	struct type type = { .id = 1, .kind = TYPE_ENUM, .size = 4, .name = "e" };
	struct text items = {};
	struct trace *trace;

	type_encode(&type, &items);
	memset(items.data + items.length - sizeof(u32), 0xff, sizeof(u32));
	synth_begin();
	append_items(CHUNK_TYPES, &items);
	trace = synth_open();
	CHECK_EQUAL(trace->catalog.types.all.count, 0);
	CHECK_CONTAINS(take_stderr(), "some descriptions cannot be used");
	trace_close(trace);
}

TEST(types_nest_only_so_deep)
{
	const struct type *type;
	struct trace *trace;

	synth_begin();
	type = make_scalar(TYPE_INTEGER, 4, true);
	for (int i = 0; i < 1000; i++)
		type = make_type(TYPE_STRUCT, 4, false, MEMBERS(MEMBER("inner", type)));
	trace = synth_open();
	CHECK_EQUAL(trace->catalog.types.all.count, 1 + TYPE_MAX_DEPTH);
	CHECK_EQUAL(trace_close(trace), -1);
}

TEST(names_that_no_kernel_has_are_dropped)
{
	char name[FBTRACE_MAX_NAME + 1] = "";
	struct trace *trace;

	memset(name, 'x', FBTRACE_MAX_NAME);
	synth_begin();
	for (int shorter = 0; shorter < 2; shorter++) {
		declare(name + shorter);
		declare("f", name + shorter);
		make_type(TYPE_ENUM, 4, false, MEMBERS(MEMBER(name + shorter)));
	}
	trace = synth_open();
	CHECK(trace->catalog.functions.count == 2 && trace->catalog.types.all.count == 1);
	CHECK_EQUAL(trace_close(trace), -1);
}

TEST(undescribed_site_counts_as_lost)
{
	struct trace *trace;

	synth_begin();
	enter(10, "f");
	put_record(20, FBTRACE_LAST_SITE, WORDS(1));
	trace = synth_open();
	view_events(trace);
	CHECK_TEXT(take_stdout(),
		   ONE_ENTRY "     0.000000020 [000] [1 event lost on CPU 0 over 0.000 us]\n");
	CHECK_CONTAINS(take_stderr(), "events name functions or types that are not described");
	CHECK_EQUAL(trace_close(trace), -1);
}

TEST(unknown_chunk_is_skipped)
{
	synth_begin();
	synth_append_chunk((struct chunk_head){ .header = { .type = 999, .summary_size = 40 } },
			   "future", 6);
	enter(10, "f");
	CHECK_TEXT(synth_show(view_events), ONE_ENTRY);
}

TEST(unknown_record_is_skipped_but_its_delta_counts)
{
	synth_begin();
	put_record(6, FBTRACE_FIRST_SITE - 1, WORDS(1, 2, 3));
	enter(10, "f");
	CHECK_TEXT(synth_show(view_events), ONE_ENTRY);
}

TEST(longer_record_is_read)
{
	synth_begin();
	put_record(0, FBTRACE_REC_CONTEXT, WORDS(FBTRACE_CONTEXT_TASK, ~0ULL));
	enter(10, "f");
	CHECK_TEXT(synth_show(view_events), ONE_ENTRY);
}

/* Lengthens the only item, and repeats it to show that the next is found. */
static void append_longer_items(enum chunk_type type, struct text *item)
{
	struct text items = {};

	text_add(item, "future");
	end_item(item, sizeof(u32));
	for (int i = 0; i < 2; i++)
		text_add_bytes(&items, item->data, item->length);
	append_items(type, &items);
	text_free(item);
}

TEST(trailing_item_bytes_are_skipped)
{
	struct type type = { .id = 1, .kind = 200, .size = 4, .name = "future_t" };
	struct text item = {};
	struct trace *trace;

	synth_begin();
	begin_item(&item);
	put_string(&item, "key");
	put_string(&item, "value");
	append_longer_items(CHUNK_INFO, &item);
	type_encode(&type, &item);
	append_longer_items(CHUNK_TYPES, &item);
	catalog_encode(&(struct probe){ .module = "m", .symbol = "f" }, NULL, &item);
	append_longer_items(CHUNK_PROBES, &item);

	trace = synth_open();
	CHECK(trace->info.count == 2 && trace->catalog.nr_probes == 2);
	CHECK_TEXT(trace->info.items[1].value, "value");
	CHECK_EQUAL(trace->catalog.types.all.count, 2);
	CHECK_EQUAL(trace->catalog.types.all.items[1]->kind, TYPE_OPAQUE);
	CHECK(!trace_close(trace));
}
