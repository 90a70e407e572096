// SPDX-License-Identifier: GPL-2.0
#include "view/outputs.h"
#include "base/json.h"
#include "view/field.h"

/* Leaves @fields at the output's values. */
static const struct output *next_output(const struct trace *trace, struct fields *fields)
{
	const struct fbtrace_field *field;

	while ((field = fields_next(fields))) {
		const struct output *output = field->kind == FBTRACE_FIELD_OUTPUT ?
						      map_get(&trace->outputs, field->index) :
						      NULL;

		if (output)
			return output;
	}
	return NULL;
}

bool has_printf(const struct trace *trace, const struct event *event)
{
	struct fields fields = event_outputs(event);
	const struct output *output;

	while ((output = next_output(trace, &fields)) && output->kind != OUTPUT_PRINTF)
		;
	return output;
}

/* Empties @printed. Several printfs in a row may make up one line. */
static void add_printed(struct text *text, struct text *printed, const char *indent)
{
	size_t end = text->length + MAX_EVENT_TEXT;

	if (!indent && printed->length)
		text_add_bytes(text, printed->data, printed->length);
	for (const char *line = text_string(printed); indent && *line && text->length < end;) {
		size_t length = strcspn(line, "\n");

		text_addf(text, "%s%.*s\n", indent, (int)length, line);
		line += length + (line[length] != '\0');
	}
	printed->length = 0;
}

static void add_traced(struct text *text, struct moment moment, const struct output *output,
		       const struct fbtrace_field *field, const char *indent)
{
	if (field_is_stack(field)) {
		text_add_stack(text, moment, field, indent ?: "");
		return;
	}
	if (indent) {
		text_add(text, indent);
		text_add_printable(text, output->text, strlen(output->text));
		text_add(text, " = ");
	}
	if (indent && field->kind == FBTRACE_FIELD_STRING)
		text_add_quoted_field(text, field);
	else
		text_add_field(text, moment, field);
	text_add_char(text, '\n');
}

void text_add_outputs(struct text *text, struct trace *trace, const struct event *event,
		      const char *indent)
{
	struct moment moment = { trace, event->time };
	struct fields fields = event_outputs(event);
	const struct fbtrace_field *field;
	const struct output *output;
	size_t end = text->length + MAX_EVENT_TEXT;
	struct text printed = {};

	while (text->length + printed.length < end && (output = next_output(trace, &fields))) {
		if (output->kind == OUTPUT_PRINTF) {
			text_add_formatted(&printed, moment, output->text, &fields);
		} else if ((field = fields_next_value(&fields))) {
			add_printed(text, &printed, indent);
			add_traced(text, moment, output, field, indent);
		}
	}
	add_printed(text, &printed, indent);
	text_free(&printed);
}

/* The first stack of each kind has a key of its own. Returns false for any other field. */
static bool json_stack(struct text *text, struct moment moment, const struct fbtrace_field *field,
		       unsigned int *kinds_seen)
{
	bool is_user = field->kind == FBTRACE_FIELD_USER_STACK;

	if (!field_is_stack(field) || *kinds_seen & 1U << field->kind)
		return false;
	*kinds_seen |= 1U << field->kind;
	json_key(text, is_user ? "ustack" : "stack");
	json_add_field(text, moment, field);
	if (field->flags & FBTRACE_FIELD_CUT)
		json_bool(text, is_user ? "ustack_truncated" : "stack_truncated", true);
	return true;
}

void json_outputs(struct text *text, struct trace *trace, const struct event *event)
{
	struct moment moment = { trace, event->time };
	struct text printed = {}, traced = {};
	struct fields fields = event_outputs(event);
	const struct fbtrace_field *field;
	const struct output *output;
	unsigned int kinds_seen = 0;

	while (printed.length + traced.length < MAX_EVENT_TEXT &&
	       (output = next_output(trace, &fields))) {
		if (output->kind == OUTPUT_PRINTF) {
			text_add_formatted(&printed, moment, output->text, &fields);
		} else if ((field = fields_next_value(&fields)) &&
			   !json_stack(text, moment, field, &kinds_seen)) {
			text_add_char(&traced, traced.length ? ',' : '[');
			json_add_field(&traced, moment, field);
		}
	}
	if (traced.length) {
		json_key(text, "trace");
		text_addf(text, "%s]", text_string(&traced));
	}
	if (printed.length)
		json_string(text, "printf", text_string(&printed));
	text_free(&printed);
	text_free(&traced);
}
