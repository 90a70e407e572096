// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/channel.h"
#include "base/units.h"
#include "record/flight.h"
#include "record/shelf.h"

#define RESTLESS_ROUND_MS 200
#define RETRY_MS 1000
#define GRACE_SECONDS 15 /* for the user to make room, at the end */

struct flight {
	struct recorder *recorder;
	struct workload *workload;
	struct flight_limits limits;
	struct shelf shelf;
	int listener;
	bool has_begun;
	unsigned int triggered;
	u64 next_signal; /* when SIGUSR1 may be served again */
	u64 next_retry;
};

static void note_trigger(struct flight *flight, const struct fbtrace_hold *hold, bool is_last)
{
	flight->triggered += hold->triggered;
	if (hold->passed_over)
		note("passed over %u snapshot() call%s; see --snapshot-interval and --max-snapshots",
		     hold->passed_over, plural(hold->passed_over));
	if (hold->triggered && is_last)
		note("that is the last snapshot() that --max-snapshots allows; recording goes on");
}

/*
 * Makes a trace in memory, so that no disk and no reader can hold up the rings.
 * Returns 1 if a snapshot() had asked for it.
 */
static int take(struct flight *flight, const char *cause, struct shelved *item)
{
	struct recorder *recorder = flight->recorder;
	bool is_last = flight->triggered + 1 >= flight->limits.max_snapshots;
	struct fbtrace_hold hold = { .quiet = is_last ? ~0ULL : flight->limits.interval };
	int result = recorder_take_snapshot(recorder, &hold);
	int fd = memfd_create("snapshot", MFD_CLOEXEC);
	char *totals;

	if (fd < 0)
		result = fail("cannot take a snapshot: %s", strerror(errno));
	cause = hold.triggered ? "snapshot()" : cause;
	note_trigger(flight, &hold, is_last);
	if (result || recorder_write_snapshot(recorder, &hold, cause, fd)) {
		close(fd);
		return -1;
	}
	totals = recorder_describe(recorder, NULL);
	*item = (struct shelved){ fd, recorder->writer.totals, recorder->writer.bytes,
				  xasprintf("%s: %s", cause, totals), .takes_number = true };
	free(totals);
	return hold.triggered;
}

/* Takes the item. If there is a @reply, tells it how that went. */
static void save(struct flight *flight, struct shelved item, struct message *reply)
{
	char *name = shelf_save(&flight->shelf, &item);

	if (reply && !(name && realpath(name, reply->text)))
		snprintf(reply->text, sizeof(reply->text), "%s", name ?: flight->shelf.path);
	if (reply)
		reply->error = item.error;
	if (name)
		shelved_free(&item);
	else
		shelf_keep(&flight->shelf, item);
	free(name);
}

static int serve(struct flight *flight, const char *cause)
{
	struct shelved item;

	if (take(flight, cause, &item) < 0)
		return -1;
	item.is_last = flight->recorder->stopped;
	item.takes_number = !item.is_last;
	save(flight, item, NULL);
	return 0;
}

/* If no snapshot can be taken, the recorder says why, and the client finds it has hung up. */
static void answer(struct flight *flight, int channel)
{
	struct message request, reply = { .fd = -1 };
	struct shelved item;
	int triggered;

	/* Somebody was only looking for recorders. */
	if (channel_receive(channel, &request))
		return;
	if (request.fd >= 0)
		close(request.fd);
	triggered = take(flight, "fbtrace snapshot", &item);
	if (triggered < 0)
		return;
	reply.numbers[REPLY_EVENTS] = item.totals.events;
	reply.numbers[REPLY_LOST] = item.totals.lost;
	reply.numbers[REPLY_BYTES] = item.bytes;
	if (request.numbers[REQUEST_COPY]) {
		reply.fd = item.fd;
		channel_send(channel, &reply);
		if (triggered)
			save(flight, item, NULL);
		else
			shelved_free(&item);
		return;
	}
	save(flight, item, &reply);
	channel_send(channel, &reply);
}

static void answer_any(struct flight *flight)
{
	int channel = flight->listener < 0 ? -1 : channel_accept(flight->listener);

	if (flight->shelf.list.count && (channel >= 0 || monotonic_ns() >= flight->next_retry)) {
		shelf_retry(&flight->shelf);
		flight->next_retry = monotonic_ns() + RETRY_MS * NSEC_PER_MSEC;
	}
	if (channel < 0)
		return;
	answer(flight, channel);
	close(channel);
}

/* A snapshot that fails has been reported, and the recording goes on. */
static int serve_all(struct flight *flight)
{
	if (recorder_look(flight->recorder) < 0)
		return -1;
	answer_any(flight);
	if (flight->workload->asked && monotonic_ns() >= flight->next_signal) {
		flight->workload->asked = false;
		serve(flight, "SIGUSR1");
		flight->next_signal = monotonic_ns() + flight->limits.interval;
	}
	if (recorder_wants_snapshot(flight->recorder))
		serve(flight, "snapshot()");
	return 0;
}

static int timeout_ms(const struct flight *flight)
{
	if (flight->workload->asked || flight->recorder->is_restless)
		return RESTLESS_ROUND_MS;
	return flight->shelf.list.count ? RETRY_MS : -1;
}

static int fly(struct flight *flight)
{
	int result;

	flight->listener = channel_listen();
	*vec_add(&flight->workload->fds) = flight->listener;
	if (flight->listener < 0)
		warning("'fbtrace snapshot' cannot reach this recorder: %s", strerror(errno));
	note("in flight; 'fbtrace snapshot' or 'kill -USR1 %d' saves %s.N", getpid(),
	     flight->shelf.path);
	result = workload_begin(flight->workload, false);
	flight->has_begun = !result;
	while (!result && workload_wait(flight->workload, timeout_ms(flight)))
		result = serve_all(flight);

	/* The last things that a command did may have asked for one. */
	flight->next_signal = 0;
	return result ?: serve_all(flight);
}

static void wait_for_room(struct flight *flight)
{
	u64 deadline = monotonic_ns() + GRACE_SECONDS * NSEC_PER_SEC;

	shelf_retry(&flight->shelf);
	if (flight->shelf.list.count)
		note("waiting %d s for room; 'fbtrace snapshot -o FILE' saves the rings elsewhere, and Ctrl-C ends the wait",
		     GRACE_SECONDS);
	while (flight->shelf.list.count && monotonic_ns() < deadline &&
	       workload_linger(flight->workload, flight->listener, RETRY_MS))
		answer_any(flight);
	shelf_retry(&flight->shelf);
}

int flight_run(struct recorder *recorder, struct workload *workload, const char *path,
	       struct flight_limits limits, bool failed)
{
	struct flight flight = { recorder, workload, limits, { path }, .listener = -1 };
	int result = failed ? -1 : fly(&flight);

	if (recorder_stop(recorder) || (flight.has_begun && serve(&flight, "the end")))
		result = -1;
	wait_for_room(&flight);
	channel_close(flight.listener);
	return shelf_clear(&flight.shelf) | result;
}
