/* SPDX-License-Identifier: GPL-2.0 */
/* DTrace's layouts, which scripts and their readers rely on. */
#ifndef VIEW_DTRACE_H
#define VIEW_DTRACE_H

#include "trace/rows.h"
#include "view/field.h"

/* These three start by ending the line. */
void dtrace_add_histogram(struct text *text, const struct row *row);
void dtrace_add_stack(struct text *text, struct moment moment, const struct fbtrace_field *stack);
void dtrace_add_dump(struct text *text, const struct fbtrace_field *bytes);
/* The key that the rows share, and the value of each. */
void dtrace_add_rows(struct text *text, struct moment moment, const struct row *const *rows,
		     size_t count);

#endif
