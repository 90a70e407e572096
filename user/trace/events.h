/* SPDX-License-Identifier: GPL-2.0 */
/* The events of all lanes, merged in order of time. */
#ifndef TRACE_EVENTS_H
#define TRACE_EVENTS_H

#include "trace/fields.h"
#include "trace/file.h"

enum event_kind {
	EVENT_ENTRY = FBTRACE_ENTRY,
	EVENT_RETURN = FBTRACE_RETURN,
	EVENT_MISSED, /* the call left through @site, and its return will not be seen */
	EVENT_LOST,
	EVENT_EXIT,
};

struct event {
	enum event_kind kind;
	u64 time; /* CLOCK_MONOTONIC */
	u32 cpu;
	enum fbtrace_lane lane;

	/* Of the first three kinds. */
	const struct fbtrace_task *task;
	bool resumed; /* since its last event here, the task may have run unseen */
	const struct site *site;
	const u64 *values;
	unsigned int nr_values;
	struct fields fields;
	bool whole; /* an end of a call that was kept whole, as its probes keep only some */

	/* Of a return whose program knew its entry; otherwise 0. */
	u64 entry_time;
	const u64 *entry_values;
	unsigned int nr_entry_values;

	u64 lost; /* how many; 0 if a damaged file does not tell */
	u64 lost_until;
	u32 exited; /* the task's key */
};

struct events *events_open(struct trace *trace);
/*
 * Returns NULL at the end, which in a live trace is where it has settled so far.
 * An event lasts until the next call.
 */
const struct event *events_next(struct events *events);
/* Lets a live trace be read to its very end. */
void events_finish(struct events *events);
void events_close(struct events *events);

const char *context_name(enum fbtrace_context context);

#endif
