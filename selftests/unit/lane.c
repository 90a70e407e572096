// SPDX-License-Identifier: GPL-2.0
/* The module's ring writer against the tool's ring reader. */
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/lane.h"
#include "record/windows.h"
#include "lib/synth.h"

#define CONTROL_SIZE 4096
#define LANE_WORDS 256
#define LANE_SIZE (LANE_WORDS * sizeof(u64))

/* Everything about an event follows from its number, so the trace can be checked alone. */
struct source {
	struct fbt_lane lane;
	u64 written, lost, wakes, pads;
	bool introduced;
};

static struct source sources[FBTRACE_LANES];
static struct rings rings;
static struct writer *writer;
static u64 first_time = 1000, time_step = 10;
static u32 site;
static bool stopped;

static u64 time_of(u64 number)
{
	return first_time + number * time_step;
}

static unsigned int values_of(u64 number)
{
	return (number * 2654435761U >> 8) % (FBTRACE_MAX_ARGS + 1);
}

static u32 tid_of(u64 number)
{
	return 1 + number / 37;
}

/* Uses the lane as the module's fast and slow paths do. */
static void write_event(struct source *source)
{
	u64 number = source->written++, now = time_of(number), values[FBTRACE_MAX_ARGS];
	struct fbtrace_task task = { .key = tid_of(number), .tid = tid_of(number) };
	struct fbt_lane *lane = &source->lane;
	u64 head = lane->head;

	for (int i = 0; i < FBTRACE_MAX_ARGS; i++)
		values[i] = number * 8 + i;
	if (!source->introduced || task.tid != tid_of(number - 1) ||
	    !fbt_lane_is_ready(lane, now, 0)) {
		source->introduced = fbt_lane_prepare(lane, now, 0);
		if (!source->introduced) {
			fbt_lane_lose(lane, now, 1);
			source->lost++;
			return;
		}
		source->pads += head / lane->words != lane->head / lane->words;
		fbt_lane_say(lane, FBTRACE_REC_TASK, &task, FBT_WORDS(task));
		lane->must_say_task = false;
		source->wakes += fbt_lane_wake_due(lane);
	}
	fbt_lane_write(lane, now,
		       &(struct fbt_record){ .tag = FBTRACE_TAG(site, 1 + values_of(number)),
					     .values = values,
					     .nr_values = FBTRACE_MAX_ARGS });
}

static void write_events(struct source *source, u64 count)
{
	while (count--)
		write_event(source);
}

/* A file in memory stands in for the device. */
static void start(void)
{
	struct fbtrace_ring_page layout = {}, *page;
	int device = memfd_create("ring", 0);

	for (int i = 0; i < FBTRACE_LANES; i++) {
		layout.lanes[i].offset = CONTROL_SIZE + i * LANE_SIZE;
		layout.lanes[i].words = LANE_WORDS;
	}
	layout.updates.offset = CONTROL_SIZE + FBTRACE_LANES * LANE_SIZE;
	CHECK_EQUAL(write(device, &layout, sizeof(layout)), sizeof(layout));
	CHECK(!ftruncate(device, CONTROL_SIZE + FBTRACE_LANES * LANE_SIZE));
	CHECK(!rings_map(&rings, device, 1));
	close(device);

	page = rings.list.items[0].page;
	for (int i = 0; i < FBTRACE_LANES; i++) {
		sources[i] = (struct source){};
		fbt_lane_init(&sources[i].lane, &page->lanes[i],
			      (u64 *)((u8 *)page + page->lanes[i].offset), LANE_WORDS);
	}
	writer = synth_begin();
	site = site_id("f", AT_ENTRY);
}

static bool drain(void)
{
	bool any = rings_look(&rings);

	CHECK(!rings_drain(&rings, writer));
	return any;
}

static void check_event(const struct event *event, u64 number)
{
	CHECK_EQUAL(event->kind, EVENT_ENTRY);
	CHECK_EQUAL(event->task->tid, tid_of(number));
	CHECK_EQUAL(event->nr_values, values_of(number));
	for (unsigned int i = 0; i < event->nr_values; i++)
		CHECK_EQUAL(event->values[i], number * 8 + i);
}

/* Every event must be in the trace, or in a gap that stands in its place. Returns the gaps. */
static u64 check_trace(void)
{
	u64 next[FBTRACE_LANES] = {}, lost[FBTRACE_LANES] = {}, gaps = 0;
	struct trace *trace = synth_open();
	struct events *events = events_open(trace);
	const struct event *event;

	while ((event = events_next(events))) {
		u64 *number = &next[event->lane];

		CHECK_EQUAL(event->time, time_of(*number));
		if (event->kind != EVENT_LOST) {
			check_event(event, (*number)++);
			continue;
		}
		*number += event->lost;
		CHECK_EQUAL(event->lost_until, time_of(*number - 1));
		lost[event->lane] += event->lost;
		gaps++;
	}
	for (int i = 0; i < FBTRACE_LANES; i++) {
		CHECK_EQUAL(next[i], sources[i].written);
		CHECK_EQUAL(lost[i], sources[i].lost);
	}
	events_close(events);
	CHECK(!trace_close(trace));
	return gaps;
}

static u64 finish(void)
{
	for (int i = 0; i < FBTRACE_LANES; i++)
		fbt_lane_publish(&sources[i].lane);
	drain();
	rings_write_last_gaps(&rings, writer);
	rings_unmap(&rings);
	CHECK_EQUAL(writer->totals.lost, sources[0].lost + sources[1].lost);
	CHECK_EQUAL(writer->totals.events + writer->totals.lost,
		    sources[0].written + sources[1].written);
	return check_trace();
}

TEST(wraps_without_loss)
{
	start();
	for (int round = 0; round < 1000; round++) {
		write_events(sources, 1 + random_below(20));
		drain();
	}
	CHECK(sources->pads > 10);
	CHECK_EQUAL(finish(), 0);
}

TEST(gaps_are_marked_where_they_fell)
{
	start();
	for (int round = 0; round < 50; round++) {
		write_events(sources, LANE_WORDS);
		drain();
	}
	write_event(sources);
	CHECK_EQUAL(sources->lane.gap.count, 0);
	CHECK_EQUAL(finish(), 50);
}

/* The tail comes to rest anywhere, as it does just past a pad that the writer must fit. */
TEST(lagging_reader_is_never_overwritten)
{
	start();
	for (int round = 0; round < 3000; round++) {
		rings_look(&rings);
		write_events(sources, random_below(60));
		CHECK(!rings_drain(&rings, writer));
	}
	CHECK(finish() > 100);
}

TEST(last_gap_needs_no_later_event)
{
	start();
	write_events(sources, 1000);
	CHECK(sources->lane.head > LANE_WORDS - FBT_WORST_WORDS);
	CHECK_EQUAL(finish(), 1);
}

TEST(deltas_over_32_bits)
{
	static const u64 steps[] = { 0, 0xffffffff, 0x100000000, 0x100000001, 1ULL << 45, -5 };

	first_time = 1ULL << 50;
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		time_step = steps[i];
		trying("steps of %lld", (s64)time_step);
		start();
		for (int round = 0; round < 40; round++) {
			write_events(sources, round % 8 ? 10 : LANE_WORDS);
			drain();
		}
		CHECK_EQUAL(finish(), 5);
	}
}

TEST(reader_is_woken_before_the_lane_fills)
{
	start();
	for (int i = 0; i < 10000; i++) {
		u64 wakes = sources->wakes;

		write_event(sources);
		if (sources->wakes != wakes)
			drain();
	}
	CHECK(sources->wakes <= sources->lane.head / LANE_WORDS * FBT_WAKES_PER_LAP + 1);
	CHECK_EQUAL(finish(), 0);
}

static void *read_until_stopped(void *unused)
{
	while (!smp_load_acquire(&stopped)) {
		if (!drain())
			sched_yield();
	}
	return NULL;
}

TEST(concurrent_reader_accounts_for_every_event)
{
	pthread_t reader;

	start();
	CHECK(!pthread_create(&reader, NULL, read_until_stopped, NULL));
	/* Laps are made only as the reader frees room, however the two are scheduled. */
	while (sources->lane.head < 300 * LANE_WORDS) {
		write_event(&sources[random_below(8) ? FBTRACE_LANE_MAIN : FBTRACE_LANE_NMI]);
		if (sources->lane.gap.count > 20)
			usleep(1);
	}
	smp_store_release(&stopped, true);
	CHECK(!pthread_join(reader, NULL));
	finish();
}

TEST(scribbled_tail_keeps_writes_inside)
{
	/* Allocated alone, so that the sanitizer guards both ends. */
	u64 *data = xzalloc(LANE_SIZE);
	struct fbtrace_lane_control control = {};
	struct fbt_lane *lane = &sources->lane;

	site = FBTRACE_FIRST_SITE;
	fbt_lane_init(lane, &control, data, LANE_WORDS);
	for (int round = 0; round < 50000; round++) {
		u64 near = lane->head + LANE_WORDS - random_below(3 * LANE_WORDS);
		u64 tails[] = { near, near, near, lane->head, 0, ~0ULL, random_word() };

		control.tail = tails[random_below(ARRAY_SIZE(tails))];
		control.head = control.words = control.offset = random_word();
		time_step = random_below(4) ? 1 : 1ULL << 32;
		for (u64 count = random_below(12); count; count--) {
			write_event(sources);
			CHECK(!lane->head ||
			      lane->lap + lane->head * sizeof(u64) <= (size_t)(data + LANE_WORDS));
		}
	}
	CHECK(sources->pads > 100 && sources->lost > 100);
	free(data);
}

/* One value, and a string of as many letters. */
static void write_rich(struct fbt_lane *lane, u64 number)
{
	struct fbt_record record = fbt_record_of(site, &number, 1);
	u64 words[LANE_WORDS] = {};
	struct fbtrace_field *field = (void *)words;

	*field = (struct fbtrace_field){ .kind = FBTRACE_FIELD_STRING, .size = number };
	memset(field->data, 'x', number);
	record.fields = words;
	record.field_words = FBTRACE_FIELD_WORDS(number);
	CHECK(fbt_lane_prepare(lane, time_of(number), fbt_record_words(&record)));
	fbt_lane_write(lane, time_of(number), &record);
}

TEST(rich_records_wrap_whole)
{
	const u64 count = 600;
	struct events *events;
	struct trace *trace;

	start();
	for (u64 number = 0; number < count; number++) {
		write_rich(&sources->lane, number);
		drain();
	}
	rings_unmap(&rings);
	CHECK_EQUAL(writer->totals.events, count);

	trace = synth_open();
	events = events_open(trace);
	for (u64 number = 0; number < count; number++) {
		const struct event *event = events_next(events);
		const struct fbtrace_field *field;

		CHECK(event && event->kind == EVENT_ENTRY && event->nr_values == 1);
		CHECK_EQUAL(event->time, time_of(number));
		CHECK_EQUAL(event->values[0], number);
		field = fields_find(event->fields, FBTRACE_FIELD_STRING);
		CHECK(field && field->size == number);
		for (u64 i = 0; i < number; i++)
			CHECK_EQUAL(((const char *)field->data)[i], 'x');
	}
	CHECK(!events_next(events));
	events_close(events);
	CHECK(!trace_close(trace));
}

TEST(reader_refuses_a_malformed_record)
{
	start();
	write_events(sources, 3);
	sources->lane.data[0] = FBTRACE_TAG(site, 200);
	CHECK(rings_look(&rings));
	CHECK_EQUAL(rings_drain(&rings, writer), -1);
	CHECK_CONTAINS(take_stderr(), "the ring of CPU 0 holds a malformed record");
}

/* Returns the number after the last event, having checked that the rest lead up to it. */
static u64 check_window(u64 until, u64 *first)
{
	struct windows windows;
	const struct event *event;
	struct events *events;
	struct trace *trace;
	u64 next = 0;

	fbt_lane_publish(&sources->lane);
	windows = windows_copy(&rings);
	CHECK(!windows_write(&windows, writer, until));
	windows_free(&windows);
	trace = synth_open();
	events = events_open(trace);
	for (*first = ~0ULL; (event = events_next(events));) {
		if (event->kind == EVENT_OVERWRITTEN)
			continue;
		if (*first == ~0ULL)
			*first = next = (event->time - first_time) / time_step;
		CHECK_EQUAL(event->time, time_of(next));
		if (event->kind == EVENT_LOST)
			next += event->lost;
		else
			check_event(event, next++);
	}
	events_close(events);
	CHECK(!trace_close(trace));
	writer = synth_begin();
	site_id("f", AT_ENTRY);
	return next;
}

TEST(flight_keeps_the_newest_and_holds_them)
{
	unsigned long holds = 0;
	u64 first, held_first;

	start();
	fbt_lane_fly(&sources->lane, &holds);
	for (int round = 0; round < 300; round++) {
		u64 lost = sources->lost;

		write_events(sources, 3 + random_below(100));
		CHECK_EQUAL(sources->lost, lost);
		CHECK_EQUAL(check_window(~0ULL, &first), sources->written);
		CHECK(!first || sources->written - first > 8);
		CHECK_EQUAL(check_window(time_of(sources->written - 2), &first),
			    sources->written - 1);

		holds = 1;
		write_events(sources, random_below(40));
		CHECK_EQUAL(check_window(~0ULL, &held_first), sources->written);
		CHECK_EQUAL(held_first, first);
		holds = 0;
	}
	CHECK(sources->lost && sources->pads);
	rings_unmap(&rings);
}

TEST(a_held_lane_keeps_room_for_a_trigger)
{
	enum {
		WORDS = FBTRACE_RING_MIN / sizeof(u64)
	};
	static u64 data[WORDS];
	struct fbtrace_lane_control control;
	unsigned long holds = 1;

	fbt_lane_init(&sources->lane, &control, data, WORDS);
	fbt_lane_fly(&sources->lane, &holds);
	write_events(sources, WORDS);
	CHECK(!fbt_lane_prepare(&sources->lane, time_of(WORDS), 0));
	sources->lane.history.urgent = true;
	CHECK(fbt_lane_prepare(&sources->lane, time_of(WORDS), 32));
}
