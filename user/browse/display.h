/* SPDX-License-Identifier: GPL-2.0 */
/* The terminal, while the viewer has it: its modes, its keys and the signals that end it. */
#ifndef BROWSE_DISPLAY_H
#define BROWSE_DISPLAY_H

#include <curses.h>

#include "base/text.h"

#define CONTROL(letter) ((letter)&0x1f)
#define KEY_ESCAPE '\033'
/* A signal has come, or the terminal has gone. */
#define KEY_QUIT (KEY_MAX + 1)

#define PAIR_TROUBLE 1

/* Says so, before any long work, if there is no terminal that will do. */
int display_check(void);
/* Until the end, what is written to standard error is held back. */
int display_begin(void);
void display_end(void);
/* Dies of the signal that made a KEY_QUIT, if one did. */
void display_pass_signal_on(void);

/* Waits for a byte, or for one of the KEY_ codes. */
int display_key(void);
/* Has the user asked for the work in hand to stop? Other keys wait their turn. */
bool display_is_interrupted(void);
/* Adds what standard error has had since the last time. */
void display_take_messages(struct text *text);

#endif
