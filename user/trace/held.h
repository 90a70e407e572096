/* SPDX-License-Identifier: GPL-2.0 */
/* The entries that the module held back or left out, rebuilt from the frames in their returns. */
#ifndef TRACE_HELD_H
#define TRACE_HELD_H

#include "trace/event.h"

/* Entries are sorted in runs of this many bytes, and all but the last wait in a temporary file. */
extern size_t held_run_size;

/* How many words at the start of @fields the entry's actions put out. */
static inline unsigned int held_entry_words(struct fields fields, const struct fbtrace_field *frame)
{
	return frame->index <= (const u64 *)frame - fields.at ? frame->index : 0;
}

struct held *held_begin(struct trace *trace);
/* @event's times are in ticks. If it cannot be kept, this fails the trace and returns false. */
bool held_add(struct held *held, const struct event *event);
void held_finish(struct held *held);
/* Gives the entries in order of time, and then false. */
bool held_next(struct held *held, struct event *event, u64 *ticks);
void held_free(struct held *held);

#endif
