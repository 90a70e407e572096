/* SPDX-License-Identifier: GPL-2.0 */
/* An event's registers, shown by their C types where the trace has them. */
#ifndef VIEW_VALUE_H
#define VIEW_VALUE_H

#include "trace/events.h"

/* "(file=0xff.., count=4096)", of an entry or of a return that knows its entry */
void text_add_arguments(struct text *text, const struct event *entry);
/* The same with no brackets, of a point too. */
void text_add_argument_list(struct text *text, const struct event *entry, bool json);
/* " = -EAGAIN", or nothing for a void function */
void text_add_result(struct text *text, const struct event *event);

/* Has a user function left for code that is not probed, so that its time and result are not known? */
bool ends_at_jump(const struct event *event);
/* The errno that a return has, or with no prototype seems to have; or 0. */
int result_error(const struct event *event);
/* Digests of what matters in them: strings, names, errors, and whether a result is 0. */
u64 arguments_shape(const struct event *event);
u64 result_shape(const struct event *event);

void json_arguments(struct text *text, const struct event *entry);
/* Beside those, which stay raw: what they point to, if that was recorded. */
void json_pointees(struct text *text, const struct event *entry);
void json_result(struct text *text, const struct event *event);

#endif
