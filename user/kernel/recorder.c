// SPDX-License-Identifier: GPL-2.0
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "base/units.h"
#include "kernel/recorder.h"
#include "kernel/refusal.h"

#define CHECK_INTERVAL (500 * NSEC_PER_MSEC)

/* The user hears of it now, and whoever reads the trace later. */
static void warn(void *data, const char *message)
{
	struct recorder *recorder = data;

	warning("%s", message);
	writer_info(&recorder->writer, "warning", message);
}

static void warn_and_free(struct recorder *recorder, char *message)
{
	warn(recorder, message);
	free(message);
}

/* A refused function is described once for each of its points. */
static bool repeats_previous(const struct recorder *recorder, const struct probe *probe)
{
	return probe != recorder->notes.list.items && !strcmp(probe[-1].symbol, probe->symbol);
}

static int write_notes(struct recorder *recorder)
{
	if (device_notes(recorder->device, &recorder->notes))
		return -1;
	vec_for_each(probe, &recorder->notes.list) {
		if (probe->addr) {
			writer_probe(&recorder->writer, probe,
				     prototype_of_probe(recorder->prototypes, probe));
			interference_watch(&recorder->interference, probe);
		} else if (probe->refusal && !repeats_previous(recorder, probe)) {
			warn_and_free(recorder,
				      xasprintf("%s:%s was not probed: %s", probe->module,
						probe->symbol, refusal_text(probe->refusal)));
		}
	}
	writer_flush(&recorder->writer);
	return 0;
}

static void write_clock(struct recorder *recorder)
{
	if (recorder->start.clock == FBTRACE_CLOCK_TSC)
		writer_clock(&recorder->writer, sample_clocks());
}

static void write_number(struct writer *writer, const char *key, long number)
{
	char value[32];

	snprintf(value, sizeof(value), "%ld", number);
	writer_info(writer, key, value);
}

static void describe_machine(struct recorder *recorder, const char *command)
{
	struct writer *writer = &recorder->writer;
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
	write_number(writer, "cpus", sysconf(_SC_NPROCESSORS_ONLN));
	write_number(writer, "ring_size", recorder->start.ring_size);
	writer_info(writer, "clock",
		    recorder->start.clock == FBTRACE_CLOCK_TSC ? "tsc" : "monotonic");
}

int recorder_start(struct recorder *recorder)
{
	recorder->first_sample = sample_clocks();
	if (device_start(recorder->device, &recorder->start))
		return -1;
	return rings_map(&recorder->rings, recorder->device->fd, recorder->start.nr_cpus);
}

int recorder_attach(struct recorder *recorder, int fd, const char *name, const char *command)
{
	writer_begin(&recorder->writer, fd, name, &recorder->prototypes->types);
	describe_machine(recorder, command);
	if (recorder->start.clock == FBTRACE_CLOCK_TSC)
		writer_clock(&recorder->writer, recorder->first_sample);
	return write_notes(recorder) || recorder->writer.failed ? -1 : 0;
}

/* Look first: then the clock sample and the descriptions cover every event that follows them. */
int recorder_round(struct recorder *recorder)
{
	bool any = rings_look(&recorder->rings);

	if (any)
		write_clock(recorder);
	if (monotonic_ns() >= recorder->next_check) {
		interference_check(&recorder->interference, warn, recorder);
		recorder->next_check = monotonic_ns() + CHECK_INTERVAL;
	}
	if (write_notes(recorder) || recorder->writer.failed)
		return -1;
	return any ? rings_drain(&recorder->rings, &recorder->writer) : 0;
}

static void write_closing_warnings(struct recorder *recorder, const struct fbtrace_stop *stop)
{
	if (stop->stray_calls)
		warn_and_free(
			recorder,
			xasprintf(
				"%llu calls went to a livepatch's replacement of a probed function",
				stop->stray_calls));
	if (stop->untracked_calls)
		warn_and_free(
			recorder,
			xasprintf(
				"%llu outermost calls were not followed: too many tasks were inside at once",
				stop->untracked_calls));
	if (stop->clock_unstable)
		warn(recorder,
		     "the kernel stopped trusting the TSC, so times may be wrong; record again");
}

int recorder_finish(struct recorder *recorder, bool failed)
{
	struct fbtrace_stop stop;

	recorder->next_check = 0;
	failed = device_stop(recorder->device, &stop) || failed || recorder_round(recorder);
	if (!failed) {
		write_clock(recorder);
		rings_write_last_gaps(&recorder->rings, &recorder->writer);
		write_closing_warnings(recorder, &stop);
	}
	recorder->writer.failed |= failed;
	return writer_end(&recorder->writer);
}

void recorder_free(struct recorder *recorder)
{
	rings_unmap(&recorder->rings);
	interference_free(&recorder->interference);
	free(recorder->notes.list.items);
}
