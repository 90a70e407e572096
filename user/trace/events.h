/* SPDX-License-Identifier: GPL-2.0 */
/* The events of all lanes, merged in order of time. */
#ifndef TRACE_EVENTS_H
#define TRACE_EVENTS_H

#include "trace/event.h"

struct events *events_open(struct trace *trace);
void events_want_runs(struct events *events);
/*
 * Returns NULL at the end, which in a live trace is where it has settled so far.
 * An event lasts until the next call.
 */
const struct event *events_next(struct events *events);
/* Lets a live trace be read to its very end. */
void events_finish(struct events *events);
void events_close(struct events *events);

/* The time of the first thing that a task did; 0 if there is none. */
u64 events_first_time(struct trace *trace);

const char *context_name(enum fbtrace_context context);

#endif
