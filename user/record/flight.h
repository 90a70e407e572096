/* SPDX-License-Identifier: GPL-2.0 */
/* A recording that saves nothing until it is asked to. */
#ifndef RECORD_FLIGHT_H
#define RECORD_FLIGHT_H

#include "process/workload.h"
#include "record/recorder.h"

/* What the numbers in the messages between 'fbtrace snapshot' and a recorder are. */
enum {
	REQUEST_COPY /* is 1 to be handed the trace, and not have it saved */
};

enum {
	REPLY_EVENTS,
	REPLY_LOST,
	REPLY_BYTES
};

struct flight_limits {
	u64 interval; /* the least between snapshots by SIGUSR1, or by snapshot() */
	u32 max_snapshots; /* by snapshot() */
};

/* Takes the place of writing the trace as it comes. Only stops, if the start has @failed. */
int flight_run(struct recorder *recorder, struct workload *workload, const char *path,
	       struct flight_limits limits, bool failed);

#endif
