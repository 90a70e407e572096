/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the names that a misspelt one may have meant. */
#ifndef LANG_SUGGEST_H
#define LANG_SUGGEST_H

#include "base/text.h"

#define MAX_SUGGESTIONS 3

/* Set @typed and zero the rest. Keeps only the nearest, and borrows the names. */
struct suggestions {
	const char *typed;
	unsigned int distance;
	size_t count;
	const char *names[MAX_SUGGESTIONS];
};

void suggest_consider(struct suggestions *suggestions, const char *name);
/* "a, b or c" */
void text_add_suggestions(struct text *text, const struct suggestions *suggestions);

#endif
