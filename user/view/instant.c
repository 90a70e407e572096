// SPDX-License-Identifier: GPL-2.0
#include "view/instant.h"
#include "base/json.h"
#include "base/terminal.h"
#include "view/field.h"
#include "view/value.h"
#include "view/words.h"

static bool is_taken(const struct event *branch)
{
	return branch->nr_values && branch->values[0];
}

static void add_destination(struct text *text, const struct event *branch, bool json)
{
	const struct name *name =
		names_find(branch->names, &(struct place){ .addr = branch->values[0] });

	if (name)
		(json ? text_add_json : text_add_printable)(text, name->text, strlen(name->text));
	else if (branch->values[0] == FBTRACE_SOMEWHERE)
		text_add(text, json ? "null" : "?");
	else
		(json ? json_add_address : text_add_hex)(text, branch->values[0]);
}

static void add_branch_values(struct text *text, const struct event *branch, bool json)
{
	text_add_key(text, "taken", true, json);
	text_add(text, is_taken(branch) ? "true" : "false");
	if (is_taken(branch)) {
		text_add_key(text, "to", false, json);
		add_destination(text, branch, json);
	}
}

static void add_registers(struct text *text, const struct event *event, bool json)
{
	for (unsigned int i = 0; i < event->nr_values && register_name(i); i++) {
		text_add_key(text, register_name(i), !i, json);
		(json ? json_add_address : text_add_hex)(text, event->values[i]);
	}
}

void text_add_instant_name(struct text *text, const struct event *event)
{
	if (event->site) {
		text_add(text, event->site->function->label);
		if (event->kind != EVENT_POINT)
			text_add_offset(text, event->site->offset);
		return;
	}
	/* No name has a colon, so an application cannot pass for a module. */
	if (event_type_is_user(event->type))
		text_add(text, "user:");
	text_add_printable(text, event->type->name, strlen(event->type->name));
}

static void add_value(struct text *text, const struct fbtrace_field *field, bool json)
{
	if (field->kind == FBTRACE_FIELD_STRING)
		(json ? json_add_string_field : text_add_quoted_field)(text, field);
	else if (field->kind != FBTRACE_FIELD_INTEGER)
		text_add_opaque(text, (const u8 *)field->data, field->size, json);
	else if (field->flags & FBTRACE_FIELD_SIGNED)
		text_add_signed(text, (s64)field_word(field));
	else
		text_add_unsigned(text, field_word(field));
}

static void add_payload(struct text *text, const struct event *event, bool json)
{
	unsigned int count = event_type_count_fields(event->type);
	struct fields values = event->payload;
	const struct fbtrace_field *field;

	for (unsigned int i = 0; i < count && (field = fields_next(&values)); i++) {
		text_add_key(text, event->type->fields[i].name, !i, json);
		add_value(text, field, json);
	}
}

static void add_values(struct text *text, const struct event *event, bool json)
{
	if (event->kind == EVENT_BRANCH)
		add_branch_values(text, event, json);
	else if (event->kind == EVENT_INSTRUCTION)
		add_registers(text, event, json);
	else if (event->kind == EVENT_POINT)
		text_add_argument_list(text, event, json);
	else
		add_payload(text, event, json);
}

static void add_branch(struct text *text, const struct event *branch)
{
	bool calls = branch->site->kind == FBTRACE_INNER_CALL ||
		     branch->site->kind == FBTRACE_INNER_CALL_INDIRECT;

	text_add_colour(text, COLOUR_FAINT);
	text_add_instant_name(text, branch);
	if (is_taken(branch)) {
		text_add(text, calls ? " calls " : " jumps to ");
		add_destination(text, branch, false);
	} else {
		text_add(text, " falls through");
	}
	text_add_colour(text, COLOUR_NORMAL);
}

void text_add_instant_values(struct text *text, const struct event *event)
{
	add_values(text, event, false);
}

void text_add_instant(struct text *text, const struct event *event)
{
	if (event->kind == EVENT_BRANCH) {
		add_branch(text, event);
		return;
	}
	text_add_colour(text, COLOUR_HEADING);
	if (event->kind != EVENT_POINT)
		text_add(text, event->site ? "at " : "event ");
	text_add_instant_name(text, event);
	text_add_colour(text, COLOUR_NORMAL);
	text_add_char(text, '(');
	add_values(text, event, false);
	text_add_char(text, ')');
}

void json_add_instant_values(struct text *text, const struct event *event)
{
	json_begin(text);
	add_values(text, event, true);
	text_add_char(text, '}');
}

void json_instant(struct text *text, const struct event *event)
{
	if (event->site) {
		json_function(text, event->site->function);
		if (event->kind != EVENT_POINT)
			json_signed(text, "offset", event->site->offset);
		if (event->kind == EVENT_BRANCH) {
			add_branch_values(text, event, true);
			return;
		}
		json_key(text, event->kind == EVENT_POINT ? "args" : "regs");
		json_add_instant_values(text, event);
		return;
	}
	json_string(text, "type", event->type->name);
	json_unsigned(text, "id", event->type->id);
	json_string(text, "origin", event_type_is_user(event->type) ? "user" : "kernel");
	json_key(text, "fields");
	json_add_instant_values(text, event);
}
