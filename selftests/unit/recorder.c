// SPDX-License-Identifier: GPL-2.0
/* The recorder and its session, over two sources that follow a plan. */
#include <fcntl.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "lib/synth.h"
#include "record/session.h"

#define NR_FAKES 2
#define NR_RINGS 2
#define NR_LOOKS 10 /* in a session */
#define FIRST_TIME 1000

/* Event n of fake i is at FIRST_TIME + n * NR_FAKES + i, so the fakes' events alternate. */
struct fake {
	struct event_source source;
	u32 index;
	u64 pace; /* events between looks */
	u64 lost;
	const char *fails_in;
	bool wants_snapshot;

	struct writer *writer;
	u64 made, written, copied, hooked;
	unsigned int starts, looks, stops, frees;
};

static struct fake fakes[NR_FAKES];
static const struct types no_types;
static struct session session;
static struct recorder *const recorder = &session.recorder;

static struct fake *fake_of(struct event_source *source)
{
	return (struct fake *)source;
}

static int step(struct event_source *source, const char *name)
{
	const char *fails_in = fake_of(source)->fails_in;

	return fails_in && !strcmp(fails_in, name) ? fail("no %s", name) : 0;
}

static u64 time_of(const struct fake *fake, u64 number)
{
	return FIRST_TIME + number * NR_FAKES + fake->index;
}

static void make_events(struct fake *fake)
{
	u64 now;

	fake->made += fake->pace;
	now = time_of(fake, fake->made - 1);
	fake->source.status.now = (struct fbtrace_time){ now, now };
}

static void count_place(void *fake, u32 site, struct place place, u64 ticks)
{
	((struct fake *)fake)->hooked++;
}

static void write_event(struct fake *fake, u64 number)
{
	const struct {
		u64 time_tag, time, task_tag;
		struct fbtrace_task task;
		u64 tag, number, call_site;
	} words = {
		FBTRACE_TAG(FBTRACE_REC_TIME, 2),
		time_of(fake, number),
		FBTRACE_TAG(FBTRACE_REC_TASK, 1 + WORDS_OF(words.task)),
		{ .key = 1 + fake->index, .tid = 1 + fake->index },
		FBTRACE_TAG(FBTRACE_FIRST_SITE + fake->index, 3),
		number,
		time_of(fake, number),
	};

	writer_all_records(fake->writer, fake->source.first_ring + number % NR_RINGS,
			   FBTRACE_LANE_MAIN, (const u64 *)&words, WORDS_OF(words));
}

static int fake_arm(struct event_source *source)
{
	return step(source, "arm");
}

static int fake_start(struct event_source *source)
{
	if (step(source, "start"))
		return -1;
	fake_of(source)->starts++;
	source->nr_rings = source->nr_rings ?: NR_RINGS;
	return 0;
}

static int fake_attach(struct event_source *source, struct writer *writer)
{
	static const struct fbtrace_site_info site = { .kind = FBTRACE_SITE_FENTRY };
	struct fake *fake = fake_of(source);
	const struct probe probe = {
		.module = KERNEL_NAME,
		.symbol = fake->index ? "second" : "first",
		.addr = 0x1000 + fake->index * 0x100,
		.first_site = FBTRACE_FIRST_SITE + fake->index,
		.flags = FBTRACE_PROBE_CALL_SITE,
		.nr_sites = 1,
		.sites = &site,
	};

	fake->writer = writer;
	writer_probe(writer, &probe, NULL);
	return step(source, "attach");
}

static int fake_look(struct event_source *source)
{
	struct fake *fake = fake_of(source);

	fake->looks++;
	if (!fake->stops)
		make_events(fake);
	return step(source, "look") ?: fake->written < fake->made;
}

/* Only the first fake has a hook. */
static int fake_drain(struct event_source *source)
{
	struct fake *fake = fake_of(source);
	const struct fbtrace_gap gap = { fake->lost, source->status.now.ticks,
					 source->status.now.ticks };

	if (!fake->index) {
		fake->writer->on_place = count_place;
		fake->writer->data = fake;
	}
	while (fake->written < fake->made)
		write_event(fake, fake->written++);
	if (fake->stops && fake->lost)
		writer_gap(fake->writer, source->first_ring, FBTRACE_LANE_MAIN, &gap);
	return step(source, "drain");
}

static int fake_write_counts(struct event_source *source)
{
	return step(source, "write_counts");
}

static bool fake_wants_snapshot(struct event_source *source)
{
	return fake_of(source)->wants_snapshot;
}

static int fake_copy(struct event_source *source, struct fbtrace_hold *hold)
{
	struct fake *fake = fake_of(source);

	fake->copied = fake->made;
	hold->triggered = fake->wants_snapshot;
	return 0;
}

static int fake_write_copy(struct event_source *source, u64 until)
{
	struct fake *fake = fake_of(source);

	for (u64 number = 0; number < fake->copied && time_of(fake, number) <= until; number++)
		write_event(fake, number);
	return 0;
}

static int fake_stop(struct event_source *source)
{
	fake_of(source)->stops++;
	make_events(fake_of(source));
	return step(source, "stop");
}

static void fake_free(struct event_source *source)
{
	fake_of(source)->frees++;
}

static const struct event_source_ops fake_ops = {
	.arm = fake_arm,
	.start = fake_start,
	.attach = fake_attach,
	.look = fake_look,
	.drain = fake_drain,
	.write_counts = fake_write_counts,
	.wants_snapshot = fake_wants_snapshot,
	.copy = fake_copy,
	.write_copy = fake_write_copy,
	.stop = fake_stop,
	.free = fake_free,
};

static bool goes_on(struct session *unused)
{
	return fakes[0].looks < NR_LOOKS;
}

/* The first fake runs ahead of the second. */
static void set_up(void)
{
	session = (struct session){ .recorder = { .types = &no_types, .command = "test" },
				    .on_round = goes_on };
	for (u32 i = 0; i < NR_FAKES; i++) {
		fakes[i] = (struct fake){ { &fake_ops, .fd = -1 }, i, i ? 3 : 7 };
		*vec_add(&recorder->sources) = &fakes[i].source;
	}
}

static int open_trace(void)
{
	synth_replace("", 0);
	return open(synth_path(), O_WRONLY | O_CLOEXEC);
}

static void begin(int fd)
{
	CHECK(!recorder_arm(recorder) && !recorder_start(recorder));
	CHECK(!recorder_attach(recorder, fd, "the trace"));
}

struct tally {
	u64 events[NR_FAKES], lost, time;
};

/* Each event must be the next of its fake, in a ring of that fake, and in order of time. */
static void read_events(struct events *events, struct tally *tally)
{
	const struct event *event;

	while ((event = events_next(events))) {
		const struct fake *fake = &fakes[event->cpu / NR_RINGS];

		CHECK(event->cpu < NR_FAKES * NR_RINGS && event->time >= tally->time);
		tally->time = event->time;
		if (event->kind == EVENT_LOST) {
			tally->lost += event->lost;
			continue;
		}
		CHECK_TEXT(event->site->function->name, fake->index ? "second" : "first");
		CHECK_EQUAL(event->values[0], tally->events[fake->index]++);
		CHECK_EQUAL(event->time, time_of(fake, event->values[0]));
	}
}

static struct tally read_trace(u64 end)
{
	struct trace *trace = synth_open();
	struct events *events = events_open(trace);
	struct tally tally = {};

	read_events(events, &tally);
	events_close(events);
	CHECK_EQUAL(trace->settled, end);
	CHECK(!trace_close(trace));
	return tally;
}

TEST(every_event_and_loss_is_in_the_trace)
{
	struct tally tally;

	set_up();
	fakes[0].lost = 5;
	fakes[1].lost = 11;
	begin(open_trace());
	for (int round = 0; round < NR_LOOKS; round++)
		CHECK(!recorder_round(recorder));
	CHECK(!recorder_finish(recorder, false));
	CHECK_EQUAL(recorder->writer.totals.events, 77 + 33);
	CHECK_EQUAL(recorder->writer.totals.lost, 16);
	recorder_free(recorder);

	tally = read_trace(time_of(&fakes[0], 76));
	CHECK_EQUAL(tally.events[0], 77);
	CHECK_EQUAL(tally.events[1], 33);
	CHECK_EQUAL(tally.lost, 16);
	/* The first fake's hook has seen none of the second's events. */
	CHECK_EQUAL(fakes[0].hooked, 77);
}

TEST(a_live_reader_waits_for_the_slowest_source)
{
	struct tally tally = {};
	struct events *events;

	set_up();
	recorder->live_events = true;
	begin(-1);
	events = events_open(recorder->live);
	for (int round = 0; round < NR_LOOKS; round++) {
		CHECK(!recorder_round(recorder));
		read_events(events, &tally);
		CHECK_EQUAL(tally.events[0], round * fakes[1].pace);
		CHECK_EQUAL(tally.events[1], round * fakes[1].pace);
	}
	CHECK(!recorder_finish(recorder, false));
	events_finish(events);
	read_events(events, &tally);
	CHECK_EQUAL(tally.events[0] + tally.events[1], 77 + 33);
	events_close(events);
	recorder_free(recorder);
}

TEST(a_snapshot_ends_all_sources_at_one_time)
{
	struct fbtrace_hold hold = {};
	struct tally tally;

	set_up();
	recorder->in_flight = true;
	begin(-1);
	CHECK_EQUAL(recorder_look(recorder), 1);
	CHECK(!recorder_wants_snapshot(recorder));
	fakes[1].wants_snapshot = true;
	CHECK(recorder_wants_snapshot(recorder));
	CHECK(!recorder_take_snapshot(recorder, &hold) && hold.triggered);
	CHECK(!recorder_write_snapshot(recorder, &hold, "test", open_trace()));
	tally = read_trace(time_of(&fakes[1], 2));
	CHECK_EQUAL(tally.events[0], 3);
	CHECK_EQUAL(tally.events[1], 3);

	/* After the stop, nothing is left out. */
	hold = (struct fbtrace_hold){};
	CHECK(!recorder_stop(recorder) && !recorder_take_snapshot(recorder, &hold));
	CHECK(!recorder_write_snapshot(recorder, &hold, "test", open_trace()));
	tally = read_trace(time_of(&fakes[0], fakes[0].made - 1));
	CHECK_EQUAL(tally.events[0], fakes[0].made);
	CHECK_EQUAL(tally.events[1], fakes[1].made);
	recorder_free(recorder);
}

TEST(an_error_is_returned_and_every_source_is_put_away)
{
	static const char *const steps[] = { "arm",   "start",	      "attach", "look",
					     "drain", "write_counts", "stop" };

	for (size_t i = 0; i < ARRAY_SIZE(steps) * NR_FAKES; i++) {
		const char *name = steps[i / NR_FAKES];

		trying("%s of fake %zu", name, i % NR_FAKES);
		set_up();
		fakes[i % NR_FAKES].fails_in = name;
		CHECK_EQUAL(session_run(&session), EXIT_FAILURE);
		CHECK_CONTAINS(take_stderr(), name);
		for (struct fake *fake = fakes; fake < fakes + NR_FAKES; fake++) {
			CHECK_EQUAL(fake->stops, fake->starts);
			CHECK_EQUAL(fake->frees, 1);
		}
	}
}

TEST(too_many_rings_are_refused)
{
	set_up();
	fakes[0].source.nr_rings = TRACE_MAX_CPUS - 1;
	CHECK_EQUAL(session_run(&session), EXIT_FAILURE);
	CHECK_CONTAINS(take_stderr(), "room for 8192 rings, and this one needs 8193");
	CHECK(fakes[0].stops == 1 && fakes[1].stops == 1);
}

TEST(faults_add_up)
{
	set_up();
	fakes[0].source.status.faults[FBTRACE_FAULT_DIVISION] = 2;
	fakes[1].source.status.faults[FBTRACE_FAULT_DIVISION] = 3;
	CHECK_EQUAL(session_run(&session), 0);
	CHECK_CONTAINS(take_stderr(), "5 times, a division by zero");
}

/* These sessions have no timer, so only a descriptor can wake them. */
TEST(any_source_can_wake_the_session)
{
	for (int i = 0; i < NR_FAKES; i++) {
		set_up();
		session.round_ms = -1;
		fakes[i].source.fd = eventfd(1, 0);
		fakes[!i].source.fd = eventfd(0, 0);
		CHECK_EQUAL(session_run(&session), 0);
		CHECK_CONTAINS(take_stderr(), "110 events, 0 lost");
	}
}

TEST(any_source_can_end_the_session_with_a_status)
{
	for (int i = 0; i < NR_FAKES; i++) {
		int ends[2];

		set_up();
		session.round_ms = -1;
		CHECK(!pipe(ends) && !close(ends[1]));
		fakes[i].source.fd = ends[0];
		fakes[i].source.status = (struct fbtrace_status){ .exited = 1, .exit_status = 42 };
		CHECK_EQUAL(session_run(&session), 42);
		CHECK_CONTAINS(take_stderr(), "10 events, 0 lost");
	}
}
