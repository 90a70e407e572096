/* SPDX-License-Identifier: GPL-2.0 */
/* The entries of slow calls, which the module held back, rebuilt from their returns. */
#ifndef TRACE_HELD_H
#define TRACE_HELD_H

#include "trace/events.h"

/* Past this, every slow call is shown as a lone return, with its arguments and duration. */
#define HELD_MAX_BYTES (128U << 20)

/* All zeroes is an empty one. */
struct held {
	VEC(struct held_entry *) entries;
	size_t bytes;
	size_t next;
	bool complete;
};

/* @event's times are in ticks. Returns false if there is no more room. */
bool held_add(struct held *held, const struct event *event);
void held_finish(struct held *held, bool complete);
/* Gives the entries in order of time, and then false. */
bool held_next(struct held *held, struct event *event, u64 *ticks);
void held_free(struct held *held);

#endif
