/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finding loops. A run is many calls in a row with one caller and one outcome,
 * of one function or of a few in turn. Only interrupts may come between them.
 */
#ifndef BROWSE_RUNS_H
#define BROWSE_RUNS_H

#include "trace/catalog.h"

#define RUN_MAX_PERIOD 4
#define RUN_EVIDENCE (2 * RUN_MAX_PERIOD) /* calls that must repeat for a run to start */

struct run {
	u64 first, last; /* positions */
	u64 calls, time;
	u32 interrupts;
	u16 depth, error;
	u8 period;
	bool timed;
};

/* All zeroes is none. */
struct runs {
	VEC(struct run) list;
	unsigned int thinnings;
};

struct sibling {
	const struct function *function;
	u64 first, time;
	u32 interrupts; /* just before it */
};

/* Watches the callees of one call. All zeroes is a new one. */
struct run_finder {
	struct run run; /* has no period until the calls repeat */
	u32 interrupts; /* since the last call */
	u8 streaks[RUN_MAX_PERIOD]; /* of calls like the one that many before, less one */
	struct sibling recent[RUN_EVIDENCE]; /* a ring */
};

/* @call is a run of one. */
void runs_add_call(struct runs *runs, struct run_finder *finder, const struct function *function,
		   const struct run *call);
/* Something has come that no run may hide, or the caller has ended. */
void runs_break(struct runs *runs, struct run_finder *finder);
void runs_finish(struct runs *runs);

/* The run that has the node at @position, which is that deep, as one of its own; or NULL. */
const struct run *runs_find(const struct runs *runs, u64 position, unsigned int depth);

#endif
