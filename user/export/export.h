/* SPDX-License-Identifier: GPL-2.0 */
/* The formats of other tools, one file each. */
#ifndef EXPORT_EXPORT_H
#define EXPORT_EXPORT_H

#include "export/sink.h"
#include "trace/calls.h"

/* Before the name of a call that has no duration, so that no reader counts it with the others. */
#define UNFINISHED_PREFIX "[unfinished] "

struct export_job {
	struct trace *trace; /* with the user's filter; it may be walked more than once */
	struct sink out; /* may be a pipe */
	struct sink companion; /* if the format has one */
};

struct export_format {
	const char *name;
	bool binary;
	const char *companion; /* the suffix of a second file, which is written beside the first */
	/* The caller flushes both sinks and checks them, so this fails only for other reasons. */
	int (*write)(struct export_job *job);
};

extern const struct export_format export_chrome, export_folded, export_flamegraph, export_dot,
	export_csv;
extern const struct export_format export_dat;
extern const struct export_format export_xray;
extern const struct export_format export_samples;

/* A walk ahead of the real one, which leaves it to that one to report damage. */
void export_rehearse(struct trace *trace, visit_fn *visit, void *data);
/* Rehearses, and returns a bit for the number of each call that will be abandoned. */
struct text export_find_unfinished(struct trace *trace);

/* For a format that shows sums, in which a gap cannot be seen. */
void export_warn_of_losses(const struct trace *trace, u64 lost);

/* Writes to @path, or for "-" to standard output. A file appears whole or not at all. */
int export_trace(struct trace *trace, const struct export_format *format, const char *path);

#endif
