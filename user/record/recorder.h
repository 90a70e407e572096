/* SPDX-License-Identifier: GPL-2.0 */
/* Moving the events of any number of sources into one trace. */
#ifndef RECORD_RECORDER_H
#define RECORD_RECORDER_H

#include "record/ledger.h"
#include "record/source.h"

/* Set the first part and zero the rest. */
struct recorder {
	VEC(struct event_source *) sources;
	const struct types *types;
	const char *command;
	bool no_compress;
	bool live_events; /* feed @live the events too, and not only what describes them */
	bool in_flight; /* the sources overwrite their oldest events */

	struct writer writer;
	struct trace *live;
	struct ledger ledger;
	u64 next_announcement;
	struct fbtrace_status announced;
	u64 started; /* in nanoseconds */
	bool stopped;

	/* Of the sources together, at the last look. */
	struct fbtrace_status status;
	bool aggregates, is_restless;
};

int recorder_arm(struct recorder *recorder);
/* Starts every source, or leaves none running. */
int recorder_start(struct recorder *recorder);
/* Starts the trace, and describes the machine and the probes in it. @fd may be -1. */
int recorder_attach(struct recorder *recorder, int fd, const char *name);
/* Attends to all that has happened but the events. Returns 1 if there are some. */
int recorder_look(struct recorder *recorder);
/* That, and the events. */
int recorder_round(struct recorder *recorder);
/* Takes the aggregations and the branch counts so far into the trace. */
int recorder_take_rows(struct recorder *recorder);
/* Stops every source, even if one fails to. */
int recorder_stop(struct recorder *recorder);
/* Stops the recording and completes the trace, unless @failed. */
int recorder_finish(struct recorder *recorder, bool failed);

/* A flight recorder has these in place of rounds. They work after the stop too. */
bool recorder_wants_snapshot(const struct recorder *recorder);
int recorder_take_snapshot(struct recorder *recorder, struct fbtrace_hold *hold);
int recorder_write_snapshot(struct recorder *recorder, const struct fbtrace_hold *hold,
			    const char *cause, int fd);

/* "12 events, 0 lost", and so on. @file is NULL if no trace is kept. */
char *recorder_describe(const struct recorder *recorder, const char *file);
/* Frees the sources too. */
void recorder_free(struct recorder *recorder);

#endif
