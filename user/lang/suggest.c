// SPDX-License-Identifier: GPL-2.0
#include "lang/suggest.h"

#define MAX_LENGTH 128

static unsigned int least(unsigned int a, unsigned int b)
{
	return a < b ? a : b;
}

/* Counts insertions, deletions, changes and swaps of neighbours, and gives up past @limit. */
static unsigned int distance(const char *a, const char *b, unsigned int limit)
{
	size_t a_length = strlen(a), b_length = strlen(b);
	unsigned int rows[3][MAX_LENGTH + 1];

	if (b_length > MAX_LENGTH || a_length > b_length + limit || b_length > a_length + limit)
		return limit + 1;
	for (size_t j = 0; j <= b_length; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= a_length; i++) {
		unsigned int *row = rows[i % 3], *above = rows[(i - 1) % 3], best = i;

		row[0] = i;
		for (size_t j = 1; j <= b_length; j++) {
			row[j] = least(least(above[j], row[j - 1]) + 1,
				       above[j - 1] + (a[i - 1] != b[j - 1]));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				row[j] = least(row[j], rows[(i - 2) % 3][j - 2] + 1);
			best = least(best, row[j]);
		}
		if (best > limit)
			return best;
	}
	return rows[a_length % 3][b_length];
}

void suggest_consider(struct suggestions *suggestions, const char *name)
{
	/* Among tens of thousands of names, any short one is two edits from some other. */
	unsigned int limit = strlen(suggestions->typed) < 8 ? 1 : 2, edits;

	if (suggestions->count)
		limit = suggestions->distance;
	edits = distance(suggestions->typed, name, limit);
	if (!edits || edits > limit)
		return;
	if (edits < suggestions->distance)
		suggestions->count = 0;
	suggestions->distance = edits;

	for (size_t i = 0; i < suggestions->count; i++) {
		if (!strcmp(suggestions->names[i], name))
			return;
	}
	if (suggestions->count < MAX_SUGGESTIONS)
		suggestions->names[suggestions->count++] = name;
}

void text_add_suggestions(struct text *text, const struct suggestions *suggestions)
{
	for (size_t i = 0; i < suggestions->count; i++) {
		if (i)
			text_add(text, i + 1 < suggestions->count ? ", " : " or ");
		text_add(text, suggestions->names[i]);
	}
}
