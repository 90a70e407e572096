/* SPDX-License-Identifier: GPL-2.0 */
/* One run of a recorder, from arming to the exit status. */
#ifndef RECORD_SESSION_H
#define RECORD_SESSION_H

#include "record/flight.h"

/* All but @owns_stdout is the caller's to set, or to leave zero. */
struct session {
	struct recorder recorder;
	struct workload workload;
	struct flight_limits limits;
	const char *path; /* NULL to keep no trace */
	bool dry_run; /* it goes no further than arming */
	bool prints; /* as it goes, so it ends when nobody reads that */
	bool only_aggregates; /* so there are no events to count at the end */
	bool is_quiet; /* so they are counted only if some were lost */
	u64 interval; /* between snapshots of the aggregations; 0 for one at the end */
	int round_ms;

	/* Each may be NULL. The first two return false to end the recording. */
	bool (*on_round)(struct session *session);
	bool (*on_interval)(struct session *session);
	void (*on_end)(struct session *session);
	/* With this, the command is forked before the arming, which so can know its id. */
	void (*on_hold)(struct session *session, pid_t child);

	bool owns_stdout; /* the trace goes there, so nothing else may */
};

/* Frees the recorder and the workload, and returns the exit status. */
int session_run(struct session *session);

#endif
