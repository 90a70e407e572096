/* SPDX-License-Identifier: GPL-2.0 */
/* A line on its way to the screen. */
#ifndef BROWSE_LINE_H
#define BROWSE_LINE_H

#include "base/text.h"

/* All zeroes is an empty one. Offsets are in bytes. */
struct line {
	struct text text; /* may have the codes of text_add_colour() */
	size_t margin; /* what comes before this stays put when the screen is scrolled sideways */
	size_t spare, spare_end; /* the end of this part is left out if the line is too long */
};

static inline void line_clear(struct line *line)
{
	line->text.length = line->margin = line->spare = line->spare_end = 0;
}

/* The length of the colour code at @at, or 0 if there is none. */
static inline size_t colour_code_length(const char *at)
{
	size_t digits;

	if (at[0] != '\033' || at[1] != '[')
		return 0;
	digits = strspn(at + 2, "0123456789");
	return at[2 + digits] == 'm' ? digits + 3 : 0;
}

/* Makes a line of foreign text printable, with spaces for its tabs. It is cut at 16 KiB. */
void text_add_untabbed(struct text *text, const char *line);

#endif
