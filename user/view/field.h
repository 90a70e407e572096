/* SPDX-License-Identifier: GPL-2.0 */
/* The values that actions put into events and keys. */
#ifndef VIEW_FIELD_H
#define VIEW_FIELD_H

#include "trace/file.h"

/* Once an event's values, or its outputs, have made this much text, the rest are left out. */
#define MAX_EVENT_TEXT (1U << 20)

#define LATEST (~0ULL)

/* For naming addresses as they were at that time. */
struct moment {
	struct trace *trace;
	u64 time;
	bool as_dtrace; /* values are to read as they do in its output */
};

static inline bool field_is_stack(const struct fbtrace_field *field)
{
	return field->kind == FBTRACE_FIELD_STACK || field->kind == FBTRACE_FIELD_USER_STACK;
}

/* "name=" after any comma, or the same in JSON. */
void text_add_key(struct text *text, const char *name, bool first, bool json);
void text_add_opaque(struct text *text, const u8 *bytes, size_t size, bool json);
void text_add_quoted_field(struct text *text, const struct fbtrace_field *string);
void json_add_string_field(struct text *text, const struct fbtrace_field *string);

/* Keeps newlines and tabs. Only text that is the script's own may have other controls. */
void text_add_raw(struct text *text, const char *bytes, size_t length, bool is_own);

/* NULL if it has none. */
const struct name *name_at(struct moment moment, struct place place);
void text_add_place(struct text *text, struct moment moment, struct place place, bool json);

/* On one line; a string has no quotes. */
void text_add_field(struct text *text, struct moment moment, const struct fbtrace_field *field);
/* A line for each frame, each starting with @indent. */
void text_add_stack(struct text *text, struct moment moment, const struct fbtrace_field *field,
		    const char *indent);
void json_add_field(struct text *text, struct moment moment, const struct fbtrace_field *field);

#endif
