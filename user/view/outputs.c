// SPDX-License-Identifier: GPL-2.0
#include "view/outputs.h"
#include "base/json.h"
#include "view/dtrace.h"
#include "view/printa.h"
#include "view/printf.h"
#include "view/showing.h"

/* Leaves @fields at the output's values. */
static const struct output *next_output(const struct trace *trace, struct fields *fields,
					u16 *number)
{
	const struct fbtrace_field *field;

	while ((field = fields_next(fields))) {
		const struct output *output = field->kind == FBTRACE_FIELD_OUTPUT ?
						      map_get(&trace->outputs, field->index) :
						      NULL;

		*number = field->index;
		if (output)
			return output;
	}
	return NULL;
}

static bool is_formatted(const struct output *output)
{
	return output->kind == OUTPUT_PRINTF || output->kind == OUTPUT_PRINTA;
}

bool has_printf(const struct trace *trace, const struct event *event)
{
	struct fields fields = event_outputs(event);
	const struct output *output;
	u16 number;

	while ((output = next_output(trace, &fields, &number)) && !is_formatted(output))
		;
	return output;
}

/*
 * Adds the text of the formats up to the next traced value, and returns that, or NULL.
 * An aggregation is printed whole, however long.
 */
static const struct fbtrace_field *next_traced(struct text *printed, struct moment moment,
					       struct fields *fields, const struct output **output,
					       size_t *room)
{
	const struct fbtrace_field *field;
	u16 number;

	while (*room && (*output = next_output(moment.trace, fields, &number))) {
		size_t before = printed->length;

		if ((*output)->kind == OUTPUT_PRINTF)
			text_add_formatted(printed, moment, (*output)->text, fields, NULL, 0);
		*room -= printed->length - before < *room ? printed->length - before : *room;
		field = (*output)->kind == OUTPUT_PRINTF ? NULL : fields_next_value(fields);
		if (field && (*output)->kind == OUTPUT_PRINTA)
			text_add_print(printed, moment, number, field_word(field));
		else if (field && (*output)->kind == OUTPUT_TRACE)
			return field;
	}
	return NULL;
}

/* Empties @printed. Several printfs in a row may make up one line. */
static void add_printed(struct text *text, struct text *printed, const char *indent)
{
	size_t end = text->length + MAX_EVENT_TEXT + printed->length;

	if (!indent && printed->length)
		text_add_bytes(text, printed->data, printed->length);
	for (const char *line = text_string(printed); indent && *line && text->length < end;) {
		size_t length = strcspn(line, "\n");

		text_addf(text, "%s%.*s\n", indent, (int)length, line);
		line += length + (line[length] != '\0');
	}
	printed->length = 0;
}

/* NULL unless print() recorded it. */
static const struct type *object_type(const struct output *output,
				      const struct fbtrace_field *field)
{
	return field->kind == FBTRACE_FIELD_BYTES ? output_field_type(output, 0) : NULL;
}

static void add_object(struct text *text, const struct output *output,
		       const struct fbtrace_field *field, const char *indent)
{
	struct text lines = {};

	if (indent) {
		text_add_printable(&lines, output->text, strlen(output->text));
		text_add(&lines, " = ");
	}
	text_add_object(&lines, object_type(output, field), field, false);
	text_add_char(&lines, '\n');
	add_printed(text, &lines, indent);
	text_free(&lines);
}

static void add_traced(struct text *text, struct moment moment, const struct output *output,
		       const struct fbtrace_field *field, const char *indent)
{
	if (field_is_stack(field)) {
		text_add_stack(text, moment, field, indent ?: "");
		return;
	}
	if (object_type(output, field)) {
		add_object(text, output, field, indent);
		return;
	}
	if (indent) {
		text_add(text, indent);
		text_add_printable(text, output->text, strlen(output->text));
		text_add(text, " = ");
	}
	if (field->kind == FBTRACE_FIELD_BYTES) {
		dtrace_add_dump(text, field);
		return;
	}
	if (indent && field->kind == FBTRACE_FIELD_STRING)
		text_add_quoted_field(text, field);
	else
		text_add_named_field(text, moment, output, 0, field);
	text_add_char(text, '\n');
}

void text_add_outputs(struct text *text, struct trace *trace, const struct event *event,
		      const char *indent)
{
	struct moment moment = { trace, event->time };
	struct fields fields = event_outputs(event);
	const struct fbtrace_field *field;
	const struct output *output;
	size_t end = text->length + MAX_EVENT_TEXT, room = MAX_EVENT_TEXT;
	struct text printed = {};

	while (text->length < end &&
	       (field = next_traced(&printed, moment, &fields, &output, &room))) {
		end += printed.length;
		add_printed(text, &printed, indent);
		add_traced(text, moment, output, field, indent);
	}
	add_printed(text, &printed, indent);
	text_free(&printed);
}

void dtrace_add_outputs(struct text *text, struct trace *trace, const struct event *event)
{
	struct moment moment = { trace, event->time, .as_dtrace = true };
	struct fields fields = event_outputs(event);
	const struct fbtrace_field *field;
	const struct output *output;
	size_t room = MAX_EVENT_TEXT;

	while ((field = next_traced(text, moment, &fields, &output, &room))) {
		size_t before = text->length;

		if (field_is_stack(field))
			dtrace_add_stack(text, moment, field);
		else if (object_type(output, field))
			add_object(text, output, field, NULL);
		else if (field->kind == FBTRACE_FIELD_BYTES)
			dtrace_add_dump(text, field);
		else
			text_add_field(text, moment, field);
		room -= text->length - before < room ? text->length - before : room;
	}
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
	size_t room = MAX_EVENT_TEXT;

	while (traced.length < MAX_EVENT_TEXT &&
	       (field = next_traced(&printed, moment, &fields, &output, &room))) {
		if (json_stack(text, moment, field, &kinds_seen))
			continue;
		text_add_char(&traced, traced.length ? ',' : '[');
		if (object_type(output, field))
			text_add_object(&traced, object_type(output, field), field, true);
		else
			json_add_field(&traced, moment, field);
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
