/* SPDX-License-Identifier: GPL-2.0 */
/* Moving a running recording from the module into a trace. */
#ifndef RECORD_RECORDER_H
#define RECORD_RECORDER_H

#include "record/build_ids.h"
#include "kernel/counters.h"
#include "kernel/device.h"
#include "kernel/interference.h"
#include "record/namer.h"
#include "kernel/prototypes.h"
#include "record/windows.h"

struct recorder {
	struct device *device;
	struct prototypes *prototypes; /* modules that load are added to its symbols */
	struct fbtrace_start start;
	struct counters counters;
	bool no_compress;
	bool live_events; /* feed @live the events too, and not only what describes them */
	/* Adds probes to a module while that waits to load; may be NULL. */
	void (*on_arrival)(void *data, const struct object *module);
	void *data;

	struct trace *live;
	struct namer namer;
	struct user_stacks user_stacks;
	bool aggregates, stopped;
	u64 started; /* in nanoseconds */
	struct fbtrace_status status; /* at the last look */
	struct rings rings;
	struct writer writer;
	struct probes notes;
	struct interference interference;
	struct build_ids build_ids;
	u64 next_check;
};

struct snapshot {
	struct fbtrace_hold hold;
	struct windows windows;
	struct text open_calls;
	const char *cause;
};

/* Set the first part and zero the rest. Events pile up from here on. */
int recorder_start(struct recorder *recorder);
/* Starts the trace, and describes the machine and the probes in it. @fd may be -1. */
int recorder_attach(struct recorder *recorder, int fd, const char *name, const char *command);
/* Attends to all that has happened but the events. */
int recorder_attend(struct recorder *recorder);
/* That, and the events. */
int recorder_round(struct recorder *recorder);
/* Takes the aggregations and the branch counts so far into the trace. */
int recorder_take_rows(struct recorder *recorder);
int recorder_stop(struct recorder *recorder);
/* Stops the recording and completes the trace, unless @failed. */
int recorder_finish(struct recorder *recorder, bool failed);

/* A flight recorder has these in place of rounds. The first works after the stop too. */
int recorder_take_snapshot(struct recorder *recorder, struct snapshot *snapshot);
int recorder_write_snapshot(struct recorder *recorder, const struct snapshot *snapshot, int fd,
			    const char *name);
void snapshot_free(struct snapshot *snapshot);

void recorder_free(struct recorder *recorder);

#endif
