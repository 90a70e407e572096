/* SPDX-License-Identifier: GPL-2.0 */
/* What a printa() shows: the rows that the recorder saved for it. */
#ifndef VIEW_PRINTA_H
#define VIEW_PRINTA_H

#include "view/field.h"

/* @number is the output's own, and @print the one that the recorder gave this event. */
void text_add_print(struct text *text, struct moment moment, u16 number, u64 print);

#endif
