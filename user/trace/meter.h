/* SPDX-License-Identifier: GPL-2.0 */
/* A thread's running totals. The cost of a call is their change between its two ends. */
#ifndef TRACE_METER_H
#define TRACE_METER_H

#include "trace/cost.h"
#include "trace/event.h"

/* A time off the CPU: asleep from @start to @woken, and runnable from then to @end. */
struct pause {
	u64 start, woken, end;
	enum fbtrace_task_state state;
	u32 cpu; /* that it left */
	bool open; /* the trace ended first */
	bool has_waker;
	struct fbtrace_task waker; /* in an interrupt's context, only the task that was hit */
};

/* All zeroes is a new one. */
struct meter {
	struct cost cost; /* its time never goes back, so no difference is negative */
	struct pause pause;
	bool paused;

	/* Counters belong to CPUs, so only their change while the thread is on one is its own. */
	bool has_reading;
	u32 reading_cpu;
	u64 reading[FBTRACE_MAX_COUNTERS];
};

void meter_read_counters(struct meter *meter, const struct event *event);

/* Takes an event of the thread's own. It may have a few more after it is said to leave the CPU. */
static inline void meter_run(struct meter *meter, const struct event *event)
{
	if (meter->cost.time < event->time)
		meter->cost.time = event->time;
	if (event->nr_counters)
		meter_read_counters(meter, event);
}

/* Takes a switch or a wake-up. Returns true if that completes the pause. */
bool meter_schedule(struct meter *meter, const struct event *event);
/* Returns true if there was a pause to end. */
bool meter_end_pause(struct meter *meter, u64 time, bool open);

#endif
