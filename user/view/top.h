/* SPDX-License-Identifier: GPL-2.0 */
/* Calls a second and time for each function, from one snapshot of TOP_ACTIONS to the next. */
#ifndef VIEW_TOP_H
#define VIEW_TOP_H

#include "trace/file.h"

#define TOP_ACTIONS "{ @[probemod, probefunc] = sum(duration); }"

/* All zeroes is one that has seen nothing. */
struct top {
	struct map by_label;
	VEC(struct top_line *) lines;
	bool by_calls;
};

void top_update(struct top *top, struct trace *trace, u64 elapsed_ns);
/* With a @height of 0, every function that was called. */
void top_draw(struct top *top, struct text *text, unsigned int width, unsigned int height);
void top_json(struct top *top, struct text *text);
void top_free(struct top *top);

#endif
