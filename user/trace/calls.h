/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Pairing entries with returns. Broken nesting is repaired, and the trace's
 * filter applied, here and nowhere else: a view sees every STEP_ENTER closed,
 * innermost first, by a STEP_RETURN or a STEP_ABANDON.
 */
#ifndef TRACE_CALLS_H
#define TRACE_CALLS_H

#include "trace/events.h"
#include "trace/step.h"

void calls_walk(struct trace *trace, visit_fn *visit, void *data);
/* For a view that must look into the calls that the filter keeps: every step comes. */
void calls_walk_all(struct trace *trace, visit_fn *visit, void *data);

/* The same in parts, for a live trace. A part returns false if the visitor has had enough. */
struct walk *calls_begin(struct trace *trace, visit_fn *visit, void *data);
/* Has STEP_PAUSE come outside of calls too, with a depth of 0. */
void calls_show_all_pauses(struct walk *walk);
bool calls_continue(struct walk *walk);
void calls_end(struct walk *walk);

#endif
