/* SPDX-License-Identifier: GPL-2.0 */
/* Each function's calls, added up by the call that the tree shows around them. */
#ifndef BROWSE_CALLERS_H
#define BROWSE_CALLERS_H

#include "trace/step.h"

/* Functions are originals, so clones count as one. */
struct caller {
	const struct function *function; /* NULL for the outermost calls */
	const struct function *callee;
	u64 paired, lone_entries, lone_returns;
	u64 total, max;
	bool timed;
	u64 slowest; /* its position; the first call's if none was timed */
};

struct callers {
	struct map by_pair;
};

struct caller_list {
	VEC(const struct caller *) all;
};

/* @step is the last of a call that starts at @position. */
void callers_add(struct callers *callers, const struct function *function, const struct step *step,
		 u64 position);
void callers_free(struct callers *callers);

/* Of the function with that label, the one that took the most time first. */
struct caller_list callers_of(const struct callers *callers, const char *label);
/* The one that made the slowest call, or NULL if there were no calls. */
const struct caller *callers_slowest(const struct callers *callers, const char *label);
/* Counted as in the summary. */
u64 caller_calls(const struct caller *caller);

#endif
