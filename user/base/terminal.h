/* SPDX-License-Identifier: GPL-2.0 */
/* Colour, the pager and progress. None of them does anything without a terminal. */
#ifndef BASE_TERMINAL_H
#define BASE_TERMINAL_H

#include "base/text.h"

enum colour {
	COLOUR_NORMAL,
	COLOUR_HEADING,
	COLOUR_FAINT,
	COLOUR_TROUBLE,
};

/* Keeps a file from taking the number of one that is closed. To a command, it is still closed. */
void reserve_standard_descriptors(void);
bool is_capable_terminal(int fd);

/* Turns colour on, as standard output allows. */
void colour_begin(void);
/* The same, and starts the pager. */
void output_begin(void);
/* Fails if any output could not be written. */
int output_end(void);

void text_add_colour(struct text *text, enum colour colour);

/* Is it time to draw progress again? */
bool progress_due(void);

#endif
