/* SPDX-License-Identifier: GPL-2.0 */
/* Walking the fields of an event or of a key. */
#ifndef TRACE_FIELDS_H
#define TRACE_FIELDS_H

#include <fbtrace/field.h>
#include <fbtrace/row.h>

#include "base/base.h"

/* All zeroes is none. */
struct fields {
	const u64 *at;
	const u64 *end;
};

/* Returns NULL at the end, or where a field claims more than there is. */
static inline const struct fbtrace_field *fields_next(struct fields *fields)
{
	const struct fbtrace_field *field = (const void *)fields->at;

	if (fields->at == fields->end ||
	    FBTRACE_FIELD_WORDS(field->size) > (u64)(fields->end - fields->at))
		return NULL;
	fields->at += FBTRACE_FIELD_WORDS(field->size);
	return field;
}

static inline const struct fbtrace_field *fields_find(struct fields fields,
						      enum fbtrace_field_kind kind)
{
	const struct fbtrace_field *field;

	while ((field = fields_next(&fields)) && field->kind != kind)
		;
	return field;
}

/* The next of the current output's values, which is then passed. */
static inline const struct fbtrace_field *fields_next_value(struct fields *fields)
{
	struct fields rest = *fields;
	const struct fbtrace_field *field = fields_next(&rest);

	if (!field || field->kind < FBTRACE_FIELD_INTEGER ||
	    (field->kind > FBTRACE_FIELD_USER_STACK && field->kind != FBTRACE_FIELD_BYTES))
		return NULL;
	*fields = rest;
	return field;
}

static inline u64 field_word(const struct fbtrace_field *field)
{
	return field->size >= sizeof(u64) ? field->data[0] : 0;
}

/* Is it an address that stands for all of its function, or of its module? */
static inline bool field_is_symbol(const struct fbtrace_field *field)
{
	return field->kind == FBTRACE_FIELD_INTEGER && field->size >= sizeof(u64) &&
	       field->flags & FBTRACE_FIELD_CODE &&
	       field->flags & (FBTRACE_FIELD_FUNCTION | FBTRACE_FIELD_MODULE);
}

/* Of an integer. */
static inline __int128 field_value(const struct fbtrace_field *field)
{
	return fbtrace_widen(field_word(field), field->flags & FBTRACE_FIELD_SIGNED);
}

#endif
