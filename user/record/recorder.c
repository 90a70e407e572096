// SPDX-License-Identifier: GPL-2.0
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "base/units.h"
#include "record/faults.h"
#include "record/recorder.h"

int recorder_arm(struct recorder *recorder)
{
	vec_for_each(source, &recorder->sources) {
		(*source)->in_flight = recorder->in_flight;
		if ((*source)->ops->arm(*source))
			return -1;
	}
	vec_for_each(source, &recorder->sources) {
		if ((*source)->ops->settle && (*source)->ops->settle(*source))
			return -1;
	}
	return 0;
}

static int stop_sources(struct recorder *recorder, size_t count)
{
	int result = 0;

	for (size_t i = 0; i < count; i++)
		result |= recorder->sources.items[i]->ops->stop(recorder->sources.items[i]);
	recorder->stopped = true;
	return result;
}

int recorder_start(struct recorder *recorder)
{
	u32 nr_rings = 0;
	size_t running = 0;

	recorder->started = monotonic_ns();
	vec_for_each(source, &recorder->sources) {
		(*source)->first_ring = nr_rings;
		if ((*source)->ops->start(*source))
			goto stop;
		running++;
		nr_rings += (*source)->nr_rings;
	}
	if (nr_rings <= TRACE_MAX_CPUS)
		return 0;
	fail("a trace has room for %u rings, and this one needs %u", TRACE_MAX_CPUS, nr_rings);
stop:
	stop_sources(recorder, running);
	return -1;
}

/*
 * Running sources are all accounted for only up to the earliest of their times. Stopped
 * ones have no more to come, so the latest is the end. The first to exit gives the status.
 */
static void add_status(const struct recorder *recorder, struct fbtrace_status *sum,
		       const struct fbtrace_status *status, bool is_first)
{
	if (is_first || (status->now.ticks > sum->now.ticks) == recorder->stopped)
		sum->now = status->now;
	if (status->exited && !sum->exited) {
		sum->exited = true;
		sum->exit_status = status->exit_status;
	}
	faults_add(sum, status);
}

static void sum_up_sources(struct recorder *recorder)
{
	struct fbtrace_status sum = { .exited = recorder->status.exited,
				      .exit_status = recorder->status.exit_status };

	vec_for_each(source, &recorder->sources) {
		add_status(recorder, &sum, &(*source)->status, source == recorder->sources.items);
		recorder->aggregates |= (*source)->aggregates;
		recorder->is_restless |= (*source)->is_restless;
	}
	if (!recorder->stopped && monotonic_ns() >= recorder->next_announcement &&
	    faults_announce(&recorder->announced, &sum)) {
		recorder->announced = sum;
		recorder->next_announcement = monotonic_ns() + NSEC_PER_SEC;
	}
	recorder->status = sum;
}

static void take_descriptions(struct recorder *recorder)
{
	writer_flush(&recorder->writer);
	if (!recorder->in_flight)
		ledger_consider(&recorder->ledger, &recorder->writer);
	sum_up_sources(recorder);
}

static void describe_machine(struct writer *writer, const char *command)
{
	time_t now = time(NULL);
	struct utsname system;
	char date[32];
	struct tm parts;

	uname(&system);
	strftime(date, sizeof(date), "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &parts));
	writer_info(writer, "command", command);
	writer_info(writer, "date", date);
	writer_info(writer, "host", system.nodename);
	writer_info(writer, "kernel", system.release);
	writer_info_number(writer, "cpus", sysconf(_SC_NPROCESSORS_ONLN));
}

int recorder_attach(struct recorder *recorder, int fd, const char *name)
{
	struct writer *writer = &recorder->writer;

	writer_begin(writer, fd, name, recorder->types);
	recorder->live = writer->live = trace_open_live();
	writer->live_events = recorder->live_events;
	writer->hurries = recorder->no_compress;
	writer->keeps = recorder->in_flight;

	describe_machine(writer, recorder->command);
	vec_for_each(source, &recorder->sources) {
		if ((*source)->ops->attach(*source, writer))
			return -1;
	}
	take_descriptions(recorder);
	return writer->failed ? -1 : 0;
}

int recorder_look(struct recorder *recorder)
{
	int any = 0;

	vec_for_each(source, &recorder->sources) {
		any |= (*source)->ops->look(*source);
		if (any < 0)
			return -1;
	}
	take_descriptions(recorder);
	return any;
}

/* The sample was taken after the look, so it covers the events that the source is to write. */
static void turn_to(struct writer *writer, const struct event_source *source)
{
	writer_clock(writer, source->status.now);
	writer->on_fields = NULL;
	writer->on_place = NULL;
	writer->unwind = NULL;
	writer->on_event_type = NULL;
}

static void write_rows(void *writer, const u8 *rows, size_t size)
{
	writer_flush(writer);
	writer_rows(writer, rows, size);
}

/* Into the ledger if one is kept, and otherwise into the trace. */
static int read_rows(struct recorder *recorder)
{
	bool takes = recorder->ledger.writer;

	vec_for_each(source, &recorder->sources) {
		if ((*source)->aggregates &&
		    (*source)->ops->read_rows(*source, takes, takes ? ledger_add_rows : write_rows,
					      takes ? (void *)&recorder->ledger :
						      &recorder->writer))
			return -1;
	}
	return 0;
}

static int carry_out_orders(struct recorder *recorder)
{
	if (recorder->ledger.orders.count && read_rows(recorder))
		return -1;
	ledger_carry_out(&recorder->ledger);
	return 0;
}

int recorder_round(struct recorder *recorder)
{
	/* An event is in its ring moments after its time, so by the next look at the latest. */
	u64 settled = recorder->status.now.ticks;
	struct writer *writer = &recorder->writer;
	int any = recorder_look(recorder);

	if (any < 0 || writer->failed)
		return -1;
	if (any || recorder->stopped) {
		vec_for_each(source, &recorder->sources) {
			turn_to(writer, *source);
			if (writer->failed || (*source)->ops->drain(*source))
				return -1;
		}
		writer_flush(writer);
	}
	if (carry_out_orders(recorder))
		return -1;
	if (any && !recorder->stopped)
		writer_round(writer, settled);
	recorder->live->settled = settled;
	return 0;
}

int recorder_take_rows(struct recorder *recorder)
{
	vec_for_each(source, &recorder->sources) {
		if ((*source)->ops->write_counts && (*source)->ops->write_counts(*source))
			return -1;
	}
	if (!recorder->aggregates)
		return 0;
	writer_begin_rows(&recorder->writer);
	if (read_rows(recorder))
		return -1;
	if (recorder->ledger.writer) {
		writer_flush(&recorder->writer);
		ledger_write_rows(&recorder->ledger);
	}
	writer_end_rows(&recorder->writer);
	return 0;
}

int recorder_stop(struct recorder *recorder)
{
	int result = stop_sources(recorder, recorder->sources.count);

	sum_up_sources(recorder);
	return result;
}

int recorder_finish(struct recorder *recorder, bool failed)
{
	struct writer *writer = &recorder->writer;

	/* The orders so far are not to see what END adds. */
	failed = failed || (recorder->ledger.writer && recorder_round(recorder));
	failed = recorder_stop(recorder) || failed || recorder_round(recorder) ||
		 recorder_take_rows(recorder);
	if (!failed) {
		writer_round(writer, recorder->status.now.ticks);
		faults_sum_up(&recorder->status, writer);
	}
	writer->failed |= failed;
	return writer_end_file(writer);
}

bool recorder_wants_snapshot(const struct recorder *recorder)
{
	vec_for_each(source, &recorder->sources) {
		if ((*source)->ops->wants_snapshot(*source))
			return true;
	}
	return false;
}

int recorder_take_snapshot(struct recorder *recorder, struct fbtrace_hold *hold)
{
	int result = 0;

	vec_for_each(source, &recorder->sources) {
		struct fbtrace_hold own = { .quiet = hold->quiet, .status = (*source)->status };

		result |= (*source)->ops->copy(*source, &own);
		hold->triggered |= own.triggered;
		hold->passed_over += own.passed_over;
		add_status(recorder, &hold->status, &own.status, source == recorder->sources.items);
	}
	return result;
}

int recorder_write_snapshot(struct recorder *recorder, const struct fbtrace_hold *hold,
			    const char *cause, int fd)
{
	struct writer *writer = &recorder->writer;
	u64 until = hold->status.now.ticks;

	if (recorder_look(recorder) < 0)
		return -1;
	writer_begin_file(writer, fd, "a snapshot to memory");
	writer->keeps = false;
	writer_info(writer, "snapshot", cause);
	faults_sum_up(&hold->status, writer);
	writer_flush(writer);
	writer->keeps = true;
	vec_for_each(source, &recorder->sources) {
		turn_to(writer, *source);
		if ((*source)->ops->write_copy(*source, until))
			writer->failed = true;
	}
	if (!writer->failed && recorder_take_rows(recorder))
		writer->failed = true;
	writer_round(writer, until);
	return writer_end_file(writer);
}

static void add_part(struct text *text, const char *part)
{
	text_addf(text, "%s%s", text->length ? ", " : "", part);
}

char *recorder_describe(const struct recorder *recorder, const char *file)
{
	const struct totals *totals = &recorder->writer.totals;
	bool has_branches = recorder->live->catalog.branch_probes.count;
	struct text text = {};

	if (totals->events || totals->lost ||
	    !(recorder->aggregates || has_branches || totals->open))
		text_addf(&text, "%llu event%s, %llu lost", totals->events, plural(totals->events),
			  totals->lost);
	if (totals->open)
		text_addf(&text, "%s%llu slow call%s still open", text.length ? ", " : "",
			  totals->open, plural(totals->open));
	if (recorder->aggregates && !text.length)
		add_part(&text, "aggregations only");
	if (has_branches)
		add_part(&text, "branches counted");
	if (totals->missed)
		text_addf(&text, ", %llu return%s missed", totals->missed, plural(totals->missed));
	if (file)
		text_addf(&text, ", %llu bytes in %s", recorder->writer.bytes, file);
	text_string(&text);
	return text.data;
}

void recorder_free(struct recorder *recorder)
{
	vec_for_each(source, &recorder->sources)
		(*source)->ops->free(*source);
	free(recorder->sources.items);
	ledger_free(&recorder->ledger);
	if (recorder->live) {
		writer_free(&recorder->writer);
		trace_close(recorder->live);
	}
}
