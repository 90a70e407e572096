// SPDX-License-Identifier: GPL-2.0
/* Aggregations as tables and histograms, with the largest last, nearest the prompt. */
#include "base/json.h"
#include "base/terminal.h"
#include "view/dtrace.h"
#include "view/histogram.h"
#include "view/showing.h"
#include "view/view.h"

#define KEY_WIDTH 50

/* Stacks take lines of their own, and what is left of the key is the start of the next. */
static void add_key(struct text *text, struct moment moment, const struct row *row,
		    struct text *rest)
{
	const struct fbtrace_field *field;
	struct fields key = row->key;

	for (size_t i = 0; (field = fields_next_value(&key)); i++) {
		if (field_is_stack(field)) {
			text_add_char(text, '\n');
			text_add_stack(text, moment, field, "");
			continue;
		}
		if (rest->length)
			text_add(rest, "  ");
		text_add_named_field(rest, moment, row->output, i, field);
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
		text_addf(text, " (%s)\n", aggregation_name(row->output->function));
	}
	add_key(text, moment, row, &key);
	if (output_is_weighted(row->output) || (row->buckets.count && row->settings->divisor)) {
		text_addf(text, "%s  %s", first ? "" : "\n", text_string(&key));
		dtrace_add_histogram(text, row);
	} else if (row->buckets.count) {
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

static void add_json_buckets(struct text *text, const struct row *row)
{
	json_key(text, "buckets");
	text_add_char(text, '[');
	vec_for_each(bucket, &row->buckets)
		json_add_bucket(text, bucket->value, bucket_count(row, bucket));
	text_add_char(text, ']');
}

static void add_json_row(struct text *text, struct moment moment, const struct row *row)
{
	const struct fbtrace_field *field;
	struct fields key = row->key;

	json_begin(text);
	json_string(text, "kind", "aggregation");
	json_string(text, "name", row->output->text);
	json_string(text, "function", aggregation_name(row->output->function));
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
	if (output_is_histogram(row->output))
		add_json_buckets(text, row);
	json_end_line(text);
}

void view_aggregations(struct trace *trace, enum rows_style style)
{
	struct moment moment = { trace, LATEST, style == ROWS_QUIET };
	struct rows rows = rows_gather(trace);
	struct text text = {};

	if (style == ROWS_QUIET)
		text_add_char(&text, '\n');
	vec_for_each(row, &rows.list) {
		if (style >= ROWS_UNPRINTED && (*row)->settings->is_printed)
			continue;
		if (style == ROWS_JSON)
			add_json_row(&text, moment, *row);
		else if (style == ROWS_QUIET)
			dtrace_add_rows(&text, moment, (const struct row *const *)row, 1);
		else
			add_row(&text, moment, *row,
				row == rows.list.items || row[-1]->number != (*row)->number);
		text_flush_if_long(&text, stdout);
	}
	text_flush(&text, stdout);
	text_free(&text);
	rows_free(&rows);
}
