/* SPDX-License-Identifier: GPL-2.0 */
/* Matching the words that a user typed. */
#ifndef LANG_WORDS_H
#define LANG_WORDS_H

#include <ctype.h>

#include "lang/suggest.h"

static inline size_t name_length(const char *at)
{
	size_t length = 0;

	while (isalnum((u8)at[length]) || at[length] == '_')
		length++;
	return length;
}

static inline bool starts_with(const char *string, const char *prefix)
{
	return !strncmp(string, prefix, strlen(prefix));
}

/* @list is one string, with spaces between its words. */
static inline bool is_among(const char *word, size_t length, const char *list)
{
	while (*list) {
		size_t span = strcspn(list, " ");

		if (span == length && !memcmp(list, word, length))
			return true;
		list += span + !!list[span];
	}
	return false;
}

static inline bool is_one_of(const char *word, const char *list)
{
	return is_among(word, strlen(word), list);
}

/* The end of a message, or "". It lasts as long as @text does. */
static inline const char *did_you_mean(struct text *text, const struct suggestions *suggestions)
{
	if (suggestions->count) {
		text_add(text, "; did you mean ");
		text_add_suggestions(text, suggestions);
		text_add_char(text, '?');
	}
	return text_string(text);
}

#endif
