/* SPDX-License-Identifier: GPL-2.0 */
/* Taking over the terminal for a display that is redrawn. */
#ifndef BASE_SCREEN_H
#define BASE_SCREEN_H

#include "base/text.h"

struct screen_size {
	unsigned int width, height;
};

/* Returns false if standard output is no terminal. */
bool screen_begin(void);
void screen_end(void);

struct screen_size screen_size(void);
void screen_draw(struct text *lines);
/* The next key that was pressed, or 0. */
int screen_key(void);

#endif
