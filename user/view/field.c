// SPDX-License-Identifier: GPL-2.0
#include "view/field.h"
#include "base/json.h"

void text_add_key(struct text *text, const char *name, bool first, bool json)
{
	if (json) {
		json_any_key(text, name);
		return;
	}
	if (!first)
		text_add(text, ", ");
	text_add_printable(text, name, strlen(name));
	text_add_char(text, '=');
}

void text_add_opaque(struct text *text, const u8 *bytes, size_t size, bool json)
{
	text_add(text, json ? "\"" : "<");
	for (size_t i = 0; i < size; i++)
		text_addf(text, "%02x", bytes[i]);
	text_add(text, json ? "\"" : ">");
}

static bool is_unreadable(const struct fbtrace_field *string)
{
	return string->flags & FBTRACE_FIELD_UNREADABLE;
}

static void add_string(struct text *text, const struct fbtrace_field *string, const char *quote)
{
	if (is_unreadable(string)) {
		text_addf(text, "<unreadable %#llx>", field_word(string));
		return;
	}
	text_add(text, quote);
	text_add_exact(text, (const char *)string->data, string->size);
	text_add(text, quote);
	if (string->flags & FBTRACE_FIELD_CUT)
		text_add(text, "...");
}

void text_add_quoted_field(struct text *text, const struct fbtrace_field *string)
{
	add_string(text, string, "\"");
}

/* Only a whole string is a JSON string, so that no reader takes a part for it. */
void json_add_string_field(struct text *text, const struct fbtrace_field *string)
{
	bool whole = !(string->flags & (FBTRACE_FIELD_UNREADABLE | FBTRACE_FIELD_CUT));

	if (is_unreadable(string)) {
		json_begin(text);
		json_address(text, "unreadable", field_word(string));
	} else {
		if (!whole) {
			json_begin(text);
			json_key(text, "truncated");
		}
		text_add_json(text, (const char *)string->data, string->size);
	}
	if (!whole)
		text_add_char(text, '}');
}

const struct name *name_at(struct moment moment, struct place place)
{
	const struct name *name = names_find(&moment.trace->names, &place);

	while (name && name->older && clock_to_ns(&moment.trace->clock, name->since) > moment.time)
		name = name->older;
	return name;
}

void text_add_place(struct text *text, struct moment moment, struct place place, bool json)
{
	const struct name *name = name_at(moment, place);

	if (name)
		(json ? text_add_json : text_add_printable)(text, name->text, strlen(name->text));
	else
		(json ? json_add_address : text_add_hex)(text, place.addr);
}

static void add_integer(struct text *text, const struct fbtrace_field *field, bool json)
{
	if (field->flags & FBTRACE_FIELD_POINTER)
		(json ? json_add_address : text_add_hex)(text, field_word(field));
	else if (field->flags & FBTRACE_FIELD_SIGNED)
		text_add_signed(text, (s64)field_word(field));
	else
		text_add_unsigned(text, field_word(field));
}

/* DTrace writes MODULE`NAME, and no offset of 0. */
static void add_code(struct text *text, struct moment moment, const struct fbtrace_field *field,
		     bool json)
{
	void (*add)(struct text *, const char *, size_t) = json ? text_add_json :
								  text_add_printable;
	const struct name *name = name_at(moment, field_place(field, 0));
	const struct name *module =
		name_at(moment, (struct place){ field->data[0], .is_return = IS_MODULE });
	size_t length = name ? strcspn(name->text, "+") : 0;

	if (module && (field->flags & FBTRACE_FIELD_MODULE || (moment.as_dtrace && name))) {
		add(text, module->text, strlen(module->text));
		if (field->flags & FBTRACE_FIELD_MODULE)
			return;
		text_add_char(text, '`');
	}
	if (name &&
	    (field_is_symbol(field) || (moment.as_dtrace && !strcmp(name->text + length, "+0x0"))))
		add(text, name->text, length);
	else
		text_add_place(text, moment, field_place(field, 0), json);
}

void text_add_raw(struct text *text, const char *bytes, size_t length, bool is_own)
{
	for (size_t at = 0, run; !is_own && at < length; at += run + 1) {
		for (run = 0;
		     at + run < length && bytes[at + run] != '\n' && bytes[at + run] != '\t';)
			run++;
		text_add_printable(text, bytes + at, run);
		text_add_bytes(text, bytes + at + run, at + run < length);
	}
	if (is_own)
		text_add_bytes(text, bytes, length);
}

void text_add_field(struct text *text, struct moment moment, const struct fbtrace_field *field)
{
	size_t places = field_count_places(field);

	if (field->kind == FBTRACE_FIELD_INTEGER && places) {
		add_code(text, moment, field, false);
		return;
	}
	for (size_t i = 0; i < places; i++) {
		if (i)
			text_add(text, " < ");
		text_add_place(text, moment, field_place(field, i), false);
	}
	if (field->kind == FBTRACE_FIELD_STRING && moment.as_dtrace && !is_unreadable(field))
		text_add_raw(text, (const char *)field->data, field->size,
			     field->flags & FBTRACE_FIELD_LITERAL);
	else if (field->kind == FBTRACE_FIELD_STRING)
		add_string(text, field, "");
	else if (field->kind == FBTRACE_FIELD_BYTES)
		text_add_opaque(text, (const u8 *)field->data, field->size, false);
	else if (field->kind == FBTRACE_FIELD_INTEGER && moment.as_dtrace)
		text_add_wide(text, field_value(field));
	else if (field->kind == FBTRACE_FIELD_INTEGER)
		add_integer(text, field, false);
}

void text_add_stack(struct text *text, struct moment moment, const struct fbtrace_field *field,
		    const char *indent)
{
	bool is_user = field->kind == FBTRACE_FIELD_USER_STACK;
	size_t places = field_count_places(field);

	for (size_t i = 0; i < places; i++) {
		text_addf(text, "%s  ", indent);
		text_add_place(text, moment, field_place(field, i), false);
		text_add_char(text, '\n');
	}
	if (field->flags & FBTRACE_FIELD_CUT)
		text_addf(text, "%s  [cut short%s]\n", indent,
			  is_user ? ": the depth limit, or a frame that cannot be unwound" : "");
	else if (!places)
		text_addf(text, "%s  [no %sstack]\n", indent, is_user ? "user " : "");
}

void json_add_field(struct text *text, struct moment moment, const struct fbtrace_field *field)
{
	size_t places = field_count_places(field);

	if (field_is_stack(field)) {
		text_add_char(text, '[');
		for (size_t i = 0; i < places; i++) {
			json_separate(text);
			text_add_place(text, moment, field_place(field, i), true);
		}
		text_add_char(text, ']');
	} else if (places) {
		add_code(text, moment, field, true);
	} else if (field->kind == FBTRACE_FIELD_BYTES) {
		text_add_opaque(text, (const u8 *)field->data, field->size, true);
	} else if (field->kind == FBTRACE_FIELD_STRING) {
		json_add_string_field(text, field);
	} else {
		add_integer(text, field, true);
	}
}
