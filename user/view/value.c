// SPDX-License-Identifier: GPL-2.0
#include "view/value.h"
#include "view/field.h"
#include "base/json.h"
#include "base/terminal.h"
#include "trace/errnos.h"

/* A by-value struct has a few dozen members. A damaged trace could claim billions. */
#define MAX_MEMBERS_SHOWN 1024

struct showing {
	struct text *text;
	const u8 *bytes;
	u64 bits;
	bool json;
	unsigned int members_shown;
	struct fields strings; /* of the arguments */
	size_t start; /* in the text */
};

static struct showing showing_of(struct text *text, const struct event *event, bool json)
{
	return (struct showing){ text, (const u8 *)event->values, event->nr_values * 64ULL, json,
				 .start = text->length };
}

static bool is_recorded(const struct showing *showing, u64 bit_offset, u64 bit_size)
{
	return bit_offset + bit_size <= showing->bits;
}

/* What lies above a narrow value in its register is rubbish. */
static u64 load(const struct showing *showing, u64 bit_offset, unsigned int bit_size,
		bool is_signed)
{
	unsigned __int128 window = 0;
	u64 value;

	memcpy(&window, showing->bytes + bit_offset / 8, (bit_offset % 8 + bit_size + 7) / 8);
	value = (u64)(window >> bit_offset % 8) << (64 - bit_size);
	return is_signed ? (u64)((s64)value >> (64 - bit_size)) : value >> (64 - bit_size);
}

static void add_name(struct text *text, const char *name)
{
	text_add_printable(text, name, strlen(name));
}

static void add_raw(const struct showing *showing, u64 value)
{
	if (showing->json)
		json_add_address(showing->text, value);
	else
		text_add_hex(showing->text, value);
}

static const char *enumerator(const struct type *type, u64 value)
{
	u64 mask = ~0ULL >> (64 - type->size * 8);

	vec_for_each(member, &type->members) {
		if (!((member->value ^ value) & mask))
			return member->name;
	}
	return NULL;
}

static void add_scalar(const struct showing *showing, const struct type *type, u64 value)
{
	const char *name = type->kind == TYPE_ENUM && !showing->json ? enumerator(type, value) :
								       NULL;
	struct text *text = showing->text;

	if (name)
		add_name(text, name);
	else if (type->kind == TYPE_BOOL)
		text_add(text, value ? "true" : "false");
	else if (type->kind == TYPE_POINTER && !value && !showing->json)
		text_add(text, "NULL");
	else if (type->kind == TYPE_POINTER)
		add_raw(showing, value);
	else if (type->is_signed)
		text_add_signed(text, (s64)value);
	else if (!showing->json && value >> 32) /* an address or a mask, more often than a count */
		text_add_hex(text, value);
	else
		text_add_unsigned(text, value);
}

static void add_value(struct showing *showing, const struct type *type, u64 bit_offset,
		      unsigned int bit_size);

static void add_members(struct showing *showing, const struct type *type, u64 bit_offset)
{
	vec_for_each(member, &type->members) {
		if (++showing->members_shown > MAX_MEMBERS_SHOWN ||
		    showing->text->length - showing->start > MAX_EVENT_TEXT)
			return;
		text_add_key(showing->text, member->name, member == type->members.items,
			     showing->json);
		add_value(showing, member->type, bit_offset + member->bit_offset, member->bit_size);
	}
}

static const struct fbtrace_field *string_at(struct fields fields, u64 bit_offset)
{
	const struct fbtrace_field *field;

	while ((field = fields_next(&fields))) {
		if (field->kind == FBTRACE_FIELD_ARGUMENT && field->index * 64ULL == bit_offset)
			return field;
	}
	return NULL;
}

static void add_value(struct showing *showing, const struct type *type, u64 bit_offset,
		      unsigned int bit_size)
{
	const struct fbtrace_field *string =
		type->kind == TYPE_POINTER ? string_at(showing->strings, bit_offset) : NULL;
	u64 bits = bit_size ?: type->size * 8ULL;

	if (type->kind == TYPE_VOID || !is_recorded(showing, bit_offset, bits)) {
		text_add(showing->text, showing->json ? "null" : "?");
	} else if (string) {
		(showing->json ? json_add_string_field : text_add_quoted_field)(showing->text,
										string);
	} else if (type->kind == TYPE_STRUCT) {
		text_add_char(showing->text, '{');
		add_members(showing, type, bit_offset);
		text_add_char(showing->text, '}');
	} else if (type->kind == TYPE_OPAQUE) {
		text_add_opaque(showing->text, showing->bytes + bit_offset / 8, bits / 8,
				showing->json);
	} else {
		add_scalar(showing, type, load(showing, bit_offset, bits, type->is_signed));
	}
}

void text_add_argument_list(struct text *text, const struct event *event, bool json)
{
	const struct type *prototype = event->site->function->prototype;
	bool is_entry = event->kind == EVENT_ENTRY || event->kind == EVENT_POINT;
	const u64 *values = is_entry ? event->values : event->entry_values;
	unsigned int count = is_entry ? event->nr_values : event->nr_entry_values;
	struct showing showing = { text, (const u8 *)values, count * 64ULL, json,
				   0,	 event->fields,	     text->length };

	if (prototype) {
		if (count)
			add_members(&showing, prototype, 0);
		return;
	}
	for (unsigned int i = 0; i < count; i++) {
		char name[16];

		snprintf(name, sizeof(name), "arg%u", i);
		text_add_key(text, name, !i, json);
		add_raw(&showing, values[i]);
	}
}

void text_add_arguments(struct text *text, const struct event *entry)
{
	text_add_char(text, '(');
	text_add_argument_list(text, entry, false);
	text_add_char(text, ')');
}

void json_arguments(struct text *text, const struct event *entry)
{
	json_key(text, "args");
	json_begin(text);
	text_add_argument_list(text, entry, true);
	text_add_char(text, '}');
}

static const struct type *result_type(const struct event *event)
{
	const struct type *prototype = event->site->function->prototype;

	return prototype ? prototype->result : NULL;
}

static bool has_result(const struct event *event)
{
	return event->nr_values && (!result_type(event) || result_type(event)->kind != TYPE_VOID);
}

/* The kernel returns errors in signed integers, in pointers and in unsigned longs. */
static const char *error_in(const struct showing *showing, const struct type *type)
{
	if (!type || (type->kind != TYPE_INTEGER && type->kind != TYPE_POINTER))
		return NULL;
	return errno_name((s64)load(showing, 0, type->size * 8, type->is_signed));
}

static void add_result(struct showing *showing, const struct event *event)
{
	if (result_type(event))
		add_value(showing, result_type(event), 0, 0);
	else
		add_raw(showing, event->values[0]);
}

/* An int leaves the upper half of its register clear. */
static void add_guessed_error(struct text *text, u64 raw)
{
	const char *error = errno_name(raw >> 32 ? (s64)raw : (s32)raw);

	if (error)
		text_addf(text, " (-%s?)", error);
}

void text_add_result(struct text *text, const struct event *event)
{
	struct showing showing = showing_of(text, event, false);
	const char *error;
	bool is_pointer;

	if (!has_result(event))
		return;
	text_add(text, " = ");
	error = error_in(&showing, result_type(event));
	if (!error) {
		add_result(&showing, event);
		if (!result_type(event))
			add_guessed_error(text, event->values[0]);
		return;
	}
	is_pointer = result_type(event)->kind == TYPE_POINTER;
	text_add_colour(text, COLOUR_TROUBLE);
	text_add(text, is_pointer ? "ERR_PTR(-" : "-");
	text_add(text, error);
	text_add(text, is_pointer ? ")" : "");
	text_add_colour(text, COLOUR_NORMAL);
}

void json_result(struct text *text, const struct event *event)
{
	struct showing showing = showing_of(text, event, true);
	const char *error;

	if (!has_result(event))
		return;
	json_key(text, "retval");
	add_result(&showing, event);
	error = error_in(&showing, result_type(event));
	if (error)
		json_string(text, "errno", error);
}
