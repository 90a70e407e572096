/* SPDX-License-Identifier: GPL-2.0 */
/* The failed calls of a trace, each with the path down to where its errno came from. */
#ifndef VIEW_ERRORS_H
#define VIEW_ERRORS_H

#include "trace/line_table.h"

struct errno_set {
	VEC(int) list; /* positive; none means all */
};

/* It starts the pager itself, since the text comes only after the walk. */
void view_errors(struct trace *trace, struct line_table *lines, const struct errno_set *only,
		 bool json);

#endif
