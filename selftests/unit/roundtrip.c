// SPDX-License-Identifier: GPL-2.0
/* What the writer is given comes back from the reader, merged in order of time. */
#include <fcntl.h>
#include <unistd.h>

#include "lib/synth.h"

static struct trace *trace;
static struct events *events;

static void begin_reading(void)
{
	trace = synth_open();
	events = events_open(trace);
}

static const struct event *expect(enum event_kind kind, u64 time)
{
	const struct event *event = events_next(events);

	CHECK(event);
	CHECK_EQUAL(event->kind, kind);
	CHECK_EQUAL(event->time, time);
	return event;
}

static void end_reading(void)
{
	CHECK(!events_next(events));
	events_close(events);
	CHECK(!trace_close(trace));
	CHECK_TEXT(take_stderr(), "");
}

TEST(no_events)
{
	synth_begin();
	begin_reading();
	CHECK_EQUAL(trace->lanes.count, 0);
	end_reading();
}

TEST(every_record_kind)
{
	struct writer *writer = synth_begin();
	const struct event *event;

	on_lane(3, FBTRACE_LANE_NMI);
	put_task((struct fbtrace_task){ 900, FBTRACE_CONTEXT_NMI, 5, 6, "worker" });
	enter(10, "f", 1, 2, 3, 4, 5, ~0ULL);
	set_context(FBTRACE_CONTEXT_IRQ);
	leave(1ULL << 40, "f", 42);
	miss((1ULL << 40) + 1, "f");
	lose(12, 1ULL << 41, 1ULL << 42);
	end_task(1ULL << 43, 900);
	begin_reading();
	CHECK(writer->totals.events == 2 && writer->totals.lost == 12);
	CHECK(writer->totals.missed == 1 && writer->bytes == (u64)trace->size);

	event = expect(EVENT_ENTRY, 10);
	CHECK(event->cpu == 3 && event->lane == FBTRACE_LANE_NMI && event->resumed);
	CHECK(event->task->key == 900 && event->task->pid == 5 && event->task->tid == 6);
	CHECK_TEXT(event->task->comm, "worker");
	CHECK(event->nr_values == 6 && event->values[0] == 1 && event->values[5] == ~0ULL);
	event = expect(EVENT_RETURN, 1ULL << 40);
	CHECK(event->task->context == FBTRACE_CONTEXT_IRQ && !event->resumed);
	CHECK(event->site->offset == RETURN_OFFSET && event->values[0] == 42);
	CHECK(site_is_tail(expect(EVENT_MISSED, (1ULL << 40) + 1)->site));
	event = expect(EVENT_LOST, 1ULL << 41);
	CHECK(event->lost == 12 && event->lost_until == 1ULL << 42);
	CHECK_EQUAL(expect(EVENT_EXIT, 1ULL << 43)->key, 900);
	end_reading();
}

TEST(descriptions_may_follow_their_events)
{
	struct writer *writer = synth_begin();
	const struct function *function;

	put_record(10, FBTRACE_FIRST_SITE, WORDS());
	synth_flush();
	declare("f.isra.0", "ext4", make_prototype(make_scalar(TYPE_INTEGER, 2, true), NULL),
		.nth = 2, .flags = FBTRACE_PROBE_PLAIN_NAME);
	writer_info(writer, "host", "example");
	begin_reading();

	function = expect(EVENT_ENTRY, 10)->site->function;
	CHECK_TEXT(function->symbol, "f.isra.0");
	CHECK_TEXT(function->label, "ext4:f#2");
	CHECK(function->prototype->result->size == 2 && function->prototype->result->is_signed);
	CHECK_EQUAL(trace->info.count, 1);
	CHECK_TEXT(trace->info.items[0].value, "example");
	end_reading();
}

TEST(long_lane_is_split_into_chunks)
{
	synth_begin();
	for (u64 i = 1; i <= 200000; i++)
		enter(i, "f", i, ~i);
	begin_reading();
	CHECK(trace->lanes.items[0].chunks.count > 1);
	for (u64 i = 1; i <= 200000; i++) {
		const struct event *event = expect(EVENT_ENTRY, i);

		CHECK(event->values[1] == ~i && event->task->tid == 7);
	}
	end_reading();
}

TEST(descriptions_larger_than_a_chunk)
{
	struct writer *writer = synth_begin();
	char *value = xasprintf("%*s", 100000, "");

	for (int i = 0; i < 60; i++)
		writer_info(writer, "warning", value);
	begin_reading();
	CHECK_EQUAL(trace->info.count, 60);
	CHECK_TEXT(trace->info.items[59].value, value);
	end_reading();
	free(value);
}

TEST(lanes_merge_in_order_of_time)
{
	synth_begin();
	for (u64 time = 1; time <= 5000; time++) {
		u64 lane = random_below(13);

		on_lane(lane / 2, lane % 2);
		enter(time, "f", lane);
		if (!random_below(200))
			synth_flush();
	}
	begin_reading();
	for (u64 time = 1; time <= 5000; time++) {
		const struct event *event = expect(EVENT_ENTRY, time);

		CHECK_EQUAL(event->cpu * 2 + event->lane, event->values[0]);
	}
	end_reading();
}

TEST(equal_times_keep_their_lanes_order)
{
	u64 next[3] = {};

	synth_begin();
	for (u64 i = 0; i < 300; i++) {
		on_lane(i % 3, FBTRACE_LANE_MAIN);
		enter(10, "f", i / 3);
	}
	begin_reading();
	for (int i = 0; i < 300; i++) {
		const struct event *event = expect(EVENT_ENTRY, 10);

		CHECK_EQUAL(event->values[0], next[event->cpu]++);
	}
	end_reading();
}

TEST(events_and_gaps_are_in_nanoseconds)
{
	struct writer *writer = synth_begin();

	writer_clock(writer, (struct fbtrace_time){ 1000, 50000 });
	enter(2000, "f");
	lose(1, 3000, 4000);
	writer_clock(writer, (struct fbtrace_time){ 5000, 52000 });
	begin_reading();
	expect(EVENT_ENTRY, 50500);
	CHECK_EQUAL(expect(EVENT_LOST, 51000)->lost_until, 51500);
	end_reading();
}

TEST(from_a_pipe)
{
	const struct synth_file *file;
	int ends[2];

	synth_begin();
	enter(10, "f");
	file = synth_save();
	CHECK(!pipe(ends) && dup2(ends[0], STDIN_FILENO) == STDIN_FILENO);
	CHECK_EQUAL(write(ends[1], file->bytes.data, file->bytes.length), file->bytes.length);
	close(ends[1]);

	trace = trace_open("-");
	CHECK(trace);
	events = events_open(trace);
	expect(EVENT_ENTRY, 10);
	end_reading();
}

TEST(full_disk_is_reported_once)
{
	struct types types = {};
	struct writer writer;

	writer_begin(&writer, open("/dev/full", O_WRONLY), "out.trace", &types);
	writer_records(&writer, 0, FBTRACE_LANE_MAIN, WORDS(FBTRACE_TAG(FBTRACE_FIRST_SITE, 1)));
	CHECK_EQUAL(writer_end(&writer), -1);
	CHECK_EQUAL(writer.totals.events, 0);
	CHECK_TEXT(take_stderr(),
		   "fbtrace: error: cannot write out.trace: No space left on device\n");
}
