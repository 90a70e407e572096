/* SPDX-License-Identifier: GPL-2.0 */
/* The views of a trace, one file each. They write to standard output. */
#ifndef VIEW_VIEW_H
#define VIEW_VIEW_H

#include "trace/file.h"

void view_events(struct trace *trace);
void view_events_json(struct trace *trace);
void view_tree(struct trace *trace);
void view_info(struct trace *trace, bool json);

#endif
