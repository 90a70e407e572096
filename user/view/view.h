/* SPDX-License-Identifier: GPL-2.0 */
/* The views of a trace, one file each. They write to standard output. */
#ifndef VIEW_VIEW_H
#define VIEW_VIEW_H

#include "trace/calls.h"
#include "trace/line_table.h"

/* A view of the steps of a walk. Each kind has this at the start of its own state. */
struct viewer {
	struct trace *trace;
	struct text out;
	bool shows_pauses; /* all of them; the tree always shows those inside calls */
	visit_fn *visit;
	void (*hurry)(struct viewer *viewer); /* gives out what it holds back; may be NULL */
};

enum event_style {
	STYLE_FULL,
	STYLE_PRINTF, /* an event that has a printf shows only its outputs */
	STYLE_QUIET, /* every event does, as DTrace would */
};

struct viewer *events_viewer(struct trace *trace, enum event_style style);
struct viewer *json_viewer(struct trace *trace);
struct viewer *tree_viewer(struct trace *trace, bool folds);
void viewer_flush(struct viewer *viewer);
void viewer_free(struct viewer *viewer);
/* Walks a whole trace, and frees the viewer. */
void viewer_run(struct viewer *viewer);

enum rows_style {
	ROWS_ALL,
	ROWS_JSON,
	ROWS_UNPRINTED, /* by any printa() */
	ROWS_QUIET, /* those too, as DTrace would */
};

void view_aggregations(struct trace *trace, enum rows_style style);
/* The part of the edges that needs no events, and so suits a live trace. */
void view_branch_counts(struct trace *trace, bool json);
void view_edges(struct trace *trace, struct line_table *lines, bool json);
void view_waits(struct trace *trace, bool json);
void view_info(struct trace *trace, bool json);

#endif
