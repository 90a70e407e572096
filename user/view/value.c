// SPDX-License-Identifier: GPL-2.0
#include "view/value.h"
#include "base/json.h"
#include "base/terminal.h"
#include "trace/errnos.h"
#include "view/pointee.h"
#include "view/repeats.h"
#include "view/showing.h"

static struct showing showing_of(struct text *text, const struct event *event, bool json)
{
	return (struct showing){ text, (const u8 *)event->values, event->nr_values * 64ULL, json,
				 .start = text->length };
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
			show_members(&showing, prototype, 0);
		return;
	}
	for (unsigned int i = 0; i < count; i++) {
		char name[16];

		snprintf(name, sizeof(name), "arg%u", i);
		text_add_key(text, name, !i, json);
		show_raw(&showing, values[i]);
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

void json_pointees(struct text *text, const struct event *entry)
{
	const struct type *prototype = entry->site ? entry->site->function->prototype : NULL;

	if (!prototype || !fields_find(entry->fields, FBTRACE_FIELD_POINTEE))
		return;
	json_key(text, "names");
	json_begin(text);
	vec_for_each(parameter, &prototype->members) {
		const struct fbtrace_field *field =
			find_pointee(entry->fields, parameter->bit_offset);

		if (field && field->kind == FBTRACE_FIELD_POINTEE) {
			json_any_key(text, parameter->name);
			text_add_pointee(text, field, true);
		}
	}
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

bool ends_at_jump(const struct event *event)
{
	return event->site->function->provider == FBTRACE_PROVIDER_USER && !event->nr_values &&
	       site_is_tail(event->site) &&
	       (!result_type(event) || result_type(event)->kind != TYPE_VOID);
}

/* The kernel returns errors in signed integers, in pointers and in unsigned longs. A program's -1 is no EPERM. */
int result_error(const struct event *event)
{
	const struct showing showing = { .bytes = (const u8 *)event->values };
	const struct type *type = result_type(event);
	s64 value;

	if (!event->nr_values || event->site->function->provider == FBTRACE_PROVIDER_USER ||
	    (type && type->kind != TYPE_INTEGER && type->kind != TYPE_POINTER))
		return 0;
	/* An int leaves the upper half of its register clear. */
	if (type)
		value = (s64)showing_load(&showing, 0, type->size * 8, type->is_signed);
	else
		value = event->values[0] >> 32 ? (s64)event->values[0] : (s32)event->values[0];
	return value < 0 && errno_name(value) ? (int)-value : 0;
}

static const char *error_in(const struct event *event)
{
	return result_error(event) ? errno_name(-result_error(event)) : NULL;
}

static void add_result(struct showing *showing, const struct event *event)
{
	const struct fbtrace_field *string =
		find_pointee(event->fields, FBTRACE_RESULT_WORD * 64ULL);

	if (string)
		text_add_pointee(showing->text, string, showing->json);
	else if (result_type(event))
		show_value(showing, result_type(event), 0, 0);
	else
		show_raw(showing, event->values[0]);
}

void text_add_result(struct text *text, const struct event *event)
{
	struct showing showing = showing_of(text, event, false);
	const char *error;
	bool is_pointer;

	if (!has_result(event))
		return;
	text_add(text, " = ");
	error = error_in(event);
	if (!error || !result_type(event)) {
		add_result(&showing, event);
		if (error)
			text_addf(text, " (-%s?)", error);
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
	error = result_type(event) ? error_in(event) : NULL;
	if (error)
		json_string(text, "errno", error);
}

static bool has_names(const struct type *type)
{
	return type->kind == TYPE_ENUM || type->kind == TYPE_BOOL ||
	       (type->kind == TYPE_INTEGER && type->names);
}

u64 arguments_shape(const struct event *event)
{
	const struct type *prototype = event->site->function->prototype;
	const struct showing showing = { .bytes = (const u8 *)event->values };
	struct fields fields = event->fields;
	const struct fbtrace_field *field;
	u64 shape = event->site->function->index;

	while ((field = fields_next(&fields))) {
		bool counts = field->kind == FBTRACE_FIELD_ARGUMENT ||
			      field->kind == FBTRACE_FIELD_POINTEE;

		for (const u64 *word = (const u64 *)field; counts && word < fields.at; word++)
			shape = shape_add(shape, *word);
	}
	if (!prototype || event->kind != EVENT_ENTRY)
		return shape;
	vec_for_each(parameter, &prototype->members) {
		unsigned int bits = parameter->type->size * 8;

		if (has_names(parameter->type) &&
		    (u64)parameter->bit_offset + bits <= event->nr_values * 64ULL)
			shape = shape_add(shape, showing_load(&showing, parameter->bit_offset, bits,
							      false));
	}
	return shape;
}

u64 result_shape(const struct event *event)
{
	const struct showing showing = { .bytes = (const u8 *)event->values };
	const struct type *type = result_type(event);
	u64 value;

	/* With no prototype it may be void, and then only an error is worth a guess. */
	if (result_error(event) || !has_result(event) || !type || type->kind > TYPE_POINTER)
		return -(u64)result_error(event);
	value = showing_load(&showing, 0, type->size * 8, type->is_signed);
	return has_names(type) ? value : (u64)(value != 0) + (type->is_signed && (s64)value < 0);
}
