/* SPDX-License-Identifier: GPL-2.0 */
/* Where in the source a call began and ended, with the lines around if they can be found. */
#ifndef BROWSE_SOURCE_H
#define BROWSE_SOURCE_H

#include "browse/index.h"
#include "trace/line_table.h"

struct source_places {
	VEC(const char *) list; /* of debug info, and of source trees */
};

/* @position is of a node that has a site. */
void text_add_source(struct text *text, struct index *index, u64 position, struct line_table *lines,
		     const struct source_places *places);

#endif
