/* SPDX-License-Identifier: GPL-2.0 */
/* Writing JSON objects, one a line. */
#ifndef BASE_JSON_H
#define BASE_JSON_H

#include "base/text.h"

/* Before each member or element: a comma, unless it is the first. */
static inline void json_separate(struct text *text)
{
	char last = text->data[text->length - 1];

	if (last != '{' && last != '[')
		text_add_char(text, ',');
}

static inline void json_begin(struct text *text)
{
	text_add_char(text, '{');
}

static inline void json_end_line(struct text *text)
{
	text_add(text, "}\n");
}

/* @key needs no escaping. */
static inline void json_key(struct text *text, const char *key)
{
	json_separate(text);
	text_add_char(text, '"');
	text_add(text, key);
	text_add(text, "\":");
}

static inline void json_any_key(struct text *text, const char *key)
{
	json_separate(text);
	text_add_json(text, key, strlen(key));
	text_add_char(text, ':');
}

static inline void json_string(struct text *text, const char *key, const char *value)
{
	json_key(text, key);
	text_add_json(text, value, strlen(value));
}

static inline void json_unsigned(struct text *text, const char *key, u64 value)
{
	json_key(text, key);
	text_add_unsigned(text, value);
}

static inline void json_signed(struct text *text, const char *key, s64 value)
{
	json_key(text, key);
	text_add_signed(text, value);
}

static inline void json_bool(struct text *text, const char *key, bool value)
{
	json_key(text, key);
	text_add(text, value ? "true" : "false");
}

/* Many readers hold numbers in doubles, which would round an address. */
static inline void json_add_address(struct text *text, u64 value)
{
	text_add_char(text, '"');
	text_add_hex(text, value);
	text_add_char(text, '"');
}

static inline void json_address(struct text *text, const char *key, u64 value)
{
	json_key(text, key);
	json_add_address(text, value);
}

#endif
