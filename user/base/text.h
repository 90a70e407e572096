/* SPDX-License-Identifier: GPL-2.0 */
/* A growing run of bytes. Reports are built in these, since printf would be most of their time. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stdio.h>

#include "base/base.h"

/* All zeroes is an empty one. The bytes end in no NUL. */
struct text {
	char *data;
	size_t length;
	size_t capacity;
};

void text_grow(struct text *text, size_t more);
void text_free(struct text *text);

/* Returns the new bytes, for the caller to fill. */
static inline char *text_extend(struct text *text, size_t length)
{
	if (text->capacity - text->length <= length)
		text_grow(text, length);
	text->length += length;
	return text->data + text->length - length;
}

static inline void text_add_bytes(struct text *text, const void *bytes, size_t length)
{
	memcpy(text_extend(text, length), bytes, length);
}

static inline void text_add(struct text *text, const char *string)
{
	text_add_bytes(text, string, strlen(string));
}

static inline void text_add_char(struct text *text, char c)
{
	text_add_bytes(text, &c, 1);
}

void text_add_spaces(struct text *text, size_t count);
void text_add_padded(struct text *text, u64 value, size_t width, char pad);
void text_add_unsigned(struct text *text, u64 value);
void text_add_signed(struct text *text, s64 value);
void text_add_wide(struct text *text, __int128 value);
void text_add_hex(struct text *text, u64 value);
PRINTF(2) void text_addf(struct text *text, const char *format, ...);

/* For a terminal: what is not printable UTF-8 becomes \xNN. */
void text_add_printable(struct text *text, const char *bytes, size_t length);
/* The same, and escapes a backslash that would look like an escape, so no two values read alike. */
void text_add_exact(struct text *text, const char *bytes, size_t length);
/* A quoted JSON string. A byte that is not UTF-8 becomes the character of that number. */
void text_add_json(struct text *text, const char *bytes, size_t length);

/* Returns the text as a C string, which lasts until the next change. */
const char *text_string(struct text *text);
/* Writes the text and empties it. */
void text_flush(struct text *text, FILE *file);

static inline void text_flush_if_long(struct text *text, FILE *file)
{
	if (text->length >= 60000)
		text_flush(text, file);
}

#endif
