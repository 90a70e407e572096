/* SPDX-License-Identifier: GPL-2.0 */
/* Putting a line on the screen, whatever bytes it has and however wide they are. */
#ifndef BROWSE_PAINT_H
#define BROWSE_PAINT_H

#include "browse/display.h"
#include "browse/pattern.h"

struct brush {
	attr_t attributes; /* of the whole row */
	size_t shift; /* columns scrolled out of sight, past the margin */
	const struct pattern *pattern; /* to highlight, or NULL */
};

/* Fills row @y. Returns how many columns the whole line would need. */
size_t paint_line(int y, struct line *line, struct brush brush);

#endif
