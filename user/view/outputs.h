/* SPDX-License-Identifier: GPL-2.0 */
/* What an event's actions put out: traced values, stacks and formatted text. */
#ifndef VIEW_OUTPUTS_H
#define VIEW_OUTPUTS_H

#include "trace/events.h"

/* Or a printa. */
bool has_printf(const struct trace *trace, const struct event *event);

/* Whole lines that start with @indent. With NULL, a printf is left exactly as it is. */
void text_add_outputs(struct text *text, struct trace *trace, const struct event *event,
		      const char *indent);
/* As DTrace shows them when it is quiet. */
void dtrace_add_outputs(struct text *text, struct trace *trace, const struct event *event);
void json_outputs(struct text *text, struct trace *trace, const struct event *event);

#endif
