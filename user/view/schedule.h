/* SPDX-License-Identifier: GPL-2.0 */
/* What the scheduler did with each task, from a trace's switches and wake-ups. */
#ifndef VIEW_SCHEDULE_H
#define VIEW_SCHEDULE_H

#include "trace/meter.h"

#define WORST_WAITS 5
#define MAX_SHARES 64 /* others than these are not told apart */

/* Another task's part in something. An interrupt has its context, and no key. */
struct share {
	struct fbtrace_task task;
	u64 amount;
};

struct shares {
	VEC(struct share) list; /* the largest first, once gathered */
};

struct wait {
	struct pause pause;
	u32 cpu; /* whose tasks @instead has */
	struct shares instead;
};

struct scheduled {
	struct fbtrace_task task;
	u64 running, runnable, asleep;
	u64 nr_waits, nr_preemptions;
	struct wait worst[WORST_WAITS]; /* the longest first */
	struct shares instead; /* in nanoseconds */
	struct shares wakers; /* in wake-ups */

	/* While gathering. */
	struct meter meter;
	u64 since; /* when it got the CPU; 0 unless it is known to have it */
	u64 losses; /* that it has been told of */
	bool has_switched;
};

struct schedule {
	VEC(struct scheduled *) tasks; /* the one that was runnable longest first */
	u64 losses; /* gaps in the events */
};

static inline u64 wait_time(const struct wait *wait)
{
	return wait->pause.end - wait->pause.woken;
}

struct schedule schedule_gather(struct trace *trace);
void schedule_free(struct schedule *schedule);

#endif
