/* SPDX-License-Identifier: GPL-2.0 */
/* One event, as it is read from a trace. */
#ifndef TRACE_EVENT_H
#define TRACE_EVENT_H

#include "trace/fields.h"
#include "trace/file.h"

enum event_kind {
	EVENT_ENTRY = FBTRACE_ENTRY,
	EVENT_RETURN = FBTRACE_RETURN,
	EVENT_MISSED, /* the call left through @site, and its return will not be seen */
	EVENT_UNWOUND, /* an exception or a longjmp had left the call by now; @site is its entry */
	EVENT_OPEN, /* the call was held back, and had not returned by now; @site is its entry */
	EVENT_TYPED,
	EVENT_BRANCH, /* its value is where it went, or 0 */
	EVENT_INSTRUCTION,
	EVENT_POINT, /* of a tracepoint or a timer, with arguments as an entry has */

	/* From here on, they are not what the lane's task did. */
	EVENT_LOST,
	EVENT_OVERWRITTEN, /* as a loss, but by a flight recorder and on purpose */
	EVENT_EXIT,
	EVENT_SWITCH_OUT,
	EVENT_SWITCH_IN,
	EVENT_WAKE,
	EVENT_RUN, /* only after events_want_runs */
	EVENT_UNSEEN_ENTRY, /* that was not recorded, but whose time its return knows */
	EVENT_KINDS
};

struct event {
	enum event_kind kind;
	u64 time; /* CLOCK_MONOTONIC */
	u32 cpu;
	enum fbtrace_lane lane;

	/* Of a task's own events. */
	const struct fbtrace_task *task;
	bool resumed; /* since its last event here, the task may have run unseen */
	const struct site *site; /* NULL for a typed event */
	const u64 *values;
	unsigned int nr_values;
	u64 call_site; /* of an entry: the return address, or 0 if it was not recorded */
	const struct names *names;
	struct fields fields;
	unsigned int entry_words; /* at the start of the fields, that its entry has shown already */
	bool whole; /* an end of a call that was kept whole, as its probes keep only some */

	/* Of those, and of switches. */
	const u64 *counters;
	unsigned int nr_counters;

	/* Of an open call, or a return whose program knew its entry; otherwise 0. */
	u64 entry_time;
	const u64 *entry_values;
	unsigned int nr_entry_values;

	const struct fbtrace_event_type *type;
	struct fields payload; /* a value for each of the type's fields */

	u64 lost; /* how many; 0 if a damaged file does not tell */
	u64 lost_until;

	u32 key; /* of the task that ended, was switched or was woken */
	enum fbtrace_task_state state;
	const struct fbtrace_task *waker;
	const struct fbtrace_run *run; /* with times in nanoseconds before the event */
};

static inline bool event_is_own(const struct event *event)
{
	return event->kind < EVENT_LOST;
}

/* Or at least ends what the trace knows of it. */
static inline bool event_ends_call(const struct event *event)
{
	return event->kind >= EVENT_RETURN && event->kind <= EVENT_OPEN;
}

static inline struct place event_caller(const struct event *entry)
{
	bool is_user = entry->site && entry->site->function->provider == FBTRACE_PROVIDER_USER;

	return (struct place){ entry->call_site, is_user ? entry->task->pid : 0, is_user, true };
}

/* The fields that have what its actions put out. */
static inline struct fields event_outputs(const struct event *event)
{
	return event->entry_words ?
		       (struct fields){ event->fields.at + event->entry_words, event->fields.end } :
		       event->fields;
}

/* Takes the first counters among @fields as the event's. */
static inline void event_find_counters(struct event *event, struct fields fields)
{
	const struct fbtrace_field *field = fields_find(fields, FBTRACE_FIELD_COUNTERS);

	if (field && field->size <= FBTRACE_MAX_COUNTERS * sizeof(u64)) {
		event->counters = field->data;
		event->nr_counters = field->size / sizeof(u64);
	}
}

#endif
