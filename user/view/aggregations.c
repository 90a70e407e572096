// SPDX-License-Identifier: GPL-2.0
/* Aggregations as tables and histograms, with the largest last, nearest the prompt. */
#include "base/json.h"
#include "base/terminal.h"
#include "view/field.h"
#include "view/histogram.h"
#include "view/view.h"

#define KEY_WIDTH 50

static const char *function_name(const struct output *output)
{
	static const char *const names[FBTRACE_AGGREGATIONS] = { "count", "sum", "min",
								 "max",	  "avg", "quantize" };

	return names[output->function];
}

/* Stacks take lines of their own, and what is left of the key is the start of the next. */
static void add_key(struct text *text, struct moment moment, struct fields key, struct text *rest)
{
	const struct fbtrace_field *field;

	while ((field = fields_next_value(&key))) {
		if (field_is_stack(field)) {
			text_add_char(text, '\n');
			text_add_stack(text, moment, field, "");
			continue;
		}
		if (rest->length)
			text_add(rest, "  ");
		text_add_field(rest, moment, field);
	}
}

static void add_row(struct text *text, struct moment moment, const struct row *row, bool first)
{
	struct text key = {}, value = {};

	if (first) {
		text_add_char(text, '\n');
		text_add_colour(text, COLOUR_HEADING);
		text_add_char(text, '@');
		text_add_printable(text, row->output->text, strlen(row->output->text));
		text_add_colour(text, COLOUR_NORMAL);
		text_addf(text, " (%s)\n", function_name(row->output));
	}
	add_key(text, moment, row->key, &key);
	if (row->buckets.count) {
		if (key.length)
			text_addf(text, "%s  %s\n", first ? "" : "\n", text_string(&key));
		text_add_histogram(text, row->buckets.items, row->buckets.count, false);
	} else {
		text_add_wide(&value, row_value(row));
		text_addf(text, "  %-*s %16s\n", KEY_WIDTH, text_string(&key), text_string(&value));
	}
	text_free(&value);
	text_free(&key);
}

static void add_json_row(struct text *text, struct moment moment, const struct row *row)
{
	const struct fbtrace_field *field;
	struct fields key = row->key;

	json_begin(text);
	json_string(text, "kind", "aggregation");
	json_string(text, "name", row->output->text);
	json_string(text, "function", function_name(row->output));
	json_key(text, "keys");
	text_add_char(text, '[');
	while ((field = fields_next_value(&key))) {
		json_separate(text);
		json_add_field(text, moment, field);
	}
	text_add_char(text, ']');
	json_key(text, "value");
	text_add_wide(text, row_value(row));
	json_unsigned(text, "count", row->count);
	if (row->buckets.count)
		json_buckets(text, row->buckets.items, row->buckets.count);
	json_end_line(text);
}

void view_aggregations(struct trace *trace, bool json)
{
	struct moment moment = { trace, LATEST };
	struct rows rows = rows_gather(trace);
	struct text text = {};

	vec_for_each(row, &rows.list) {
		if (json)
			add_json_row(&text, moment, *row);
		else
			add_row(&text, moment, *row,
				row == rows.list.items || row[-1]->number != (*row)->number);
		text_flush_if_long(&text, stdout);
	}
	text_flush(&text, stdout);
	text_free(&text);
	rows_free(&rows);
}
