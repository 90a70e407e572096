/* SPDX-License-Identifier: GPL-2.0 */
/* Traced processes as a source: a command and its descendants, or those that are attached to. */
#ifndef SOURCE_PROCESS_H
#define SOURCE_PROCESS_H

#include "arm/probing.h"
#include "process/workload.h"
#include "record/source.h"
#include "source/host.h"

struct process_options {
	struct probing *probing;
	struct workload *workload;
	const struct fbtrace_start *start; /* for the ring size, the depth and the least time */
	bool children, with_kernel, dry_run;
};

/* It comes first among the sources, as the others check their clauses with its help. It has no rings. */
struct event_source *process_source(struct process_options options);
/* What timers have to share with it. That is set once it has started. */
const struct host_share *process_share(struct event_source *source);

#endif
