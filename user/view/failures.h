/* SPDX-License-Identifier: GPL-2.0 */
/* Working out where each failed call got its errno. */
#ifndef VIEW_FAILURES_H
#define VIEW_FAILURES_H

#include "trace/calls.h"

/* How a call stands to the next one down its path. Only results are seen, never data flow. */
enum link {
	LINK_NONE,
	LINK_PASSED, /* it returned that one's errno */
	LINK_KEPT, /* the same, though other calls gave results in between */
	LINK_TRANSLATED, /* it returned what the kernel makes of that internal errno */

	/* From here on the errno is taken to be its own, and the rest of the path is a lead. */
	LINK_CHANGED, /* that one, the last to give a result, failed with another errno */
	LINK_RETRIED, /* that one failed alike, but a later call of it did not */
	LINK_INDIRECT, /* that one did not fail, but something in it failed alike */
	LINK_CONTAINS, /* it did not fail itself */
	LINKS
};

/* What the trace does not show of a call. */
enum gap {
	GAP_NONE,
	GAP_ENTRY, /* and so perhaps some of its callees */
	GAP_CALLEES, /* there was no room to remember them */
	GAPS
};

/* A call on a path. */
struct failure {
	const struct site *site; /* of its return */
	int error; /* positive; 0 if it is only on the way to a lead */
	bool guessed; /* the type of its result does not say that this is an errno */
	bool is_sent; /* it is no result, but left the call in a netlink message */
	enum gap gap;
	enum link link;
	struct failure *next;
	u64 call;
	u64 result;
	unsigned int references;

	bool has_entry;
	unsigned int nr_values;
	size_t size;
	u64 entry[]; /* the values, and then the fields */
};

struct failed_call {
	struct failure *path;
	struct fbtrace_task task;
	enum fbtrace_context context;
	u32 cpu;
	u64 time; /* of the return */
	bool caller_open; /* so nothing shows whether the error was handled */
};

/* The path lasts until it returns. Returning false ends the walk. */
typedef bool failed_fn(void *data, const struct failed_call *failed);

/*
 * Reports the calls that failed, among the outermost that the filter keeps.
 * Returns whether events were lost.
 */
bool failures_walk(struct trace *trace, failed_fn *report, void *data);

const struct failure *failure_origin(const struct failure *path);
/* What a netlink error says besides its number, or NULL. */
const struct fbtrace_field *failure_message(const struct failure *failure);
/* These are good for showing values, and no more. */
struct event failure_entry(const struct failure *failure);
struct event failure_return(const struct failure *failure);

#endif
