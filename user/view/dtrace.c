// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include "trace/scale.h"
#include "view/dtrace.h"
#include "view/showing.h"

#define BAR_WIDTH 40
#define VALUE_WIDTH 16
#define STRING_WIDTH 50
#define DUMP_WIDTH 16
/* With the two spaces that every frame gets. */
#define STACK_INDENT "            "

struct chart {
	const struct row *row;
	struct scale scale;
	long double total;
	bool has_positive, has_negative;
};

static void add_right(struct text *text, const char *prefix, __int128 value, int width)
{
	struct text word = {};

	text_add(&word, prefix);
	text_add_wide(&word, value);
	text_addf(text, "%*s", width, text_string(&word));
	text_free(&word);
}

static void add_label(struct text *text, const struct chart *chart, size_t index)
{
	enum fbtrace_aggregation function = chart->row->output->function;
	const __int128 *value = &chart->scale.values.items[index];
	bool is_plain = function == FBTRACE_AGGREGATE_QUANTIZE;

	if (!is_plain && index + 1 == chart->scale.values.count)
		add_right(text, ">= ", *value, VALUE_WIDTH);
	else if (function == FBTRACE_AGGREGATE_LQUANTIZE && !index)
		add_right(text, "< ", value[1], VALUE_WIDTH);
	else if (!is_plain && !index)
		add_right(text, "<= ", *value, VALUE_WIDTH);
	else if (function == FBTRACE_AGGREGATE_LLQUANTIZE && !*value && value[1] > 1)
		add_right(text, "abs() < ", value[1], VALUE_WIDTH);
	else
		add_right(text, "", *value, VALUE_WIDTH);
}

/* Negative counts grow to the left, and share the width if there are both. */
static void add_bar(struct text *text, const struct chart *chart, __int128 count)
{
	static const char bar[BAR_WIDTH + 1] = "@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@";
	int left = chart->has_negative ? BAR_WIDTH / (1 + chart->has_positive) : 0,
	    right = BAR_WIDTH - left;
	int length = count ? (int)((long double)(count < 0 ? -count : count) * (left ?: right) /
					   chart->total +
				   0.5) :
			     0;

	text_addf(text, " %*.*s|%-*.*s ", left, count < 0 ? length : 0, bar, right,
		  count > 0 ? length : 0, bar);
	add_right(text, "", count, -9);
	text_add_char(text, '\n');
}

static size_t index_of(const struct scale *scale, __int128 value)
{
	size_t index = 0;

	while (index + 1 < scale->values.count && scale->values.items[index] < value)
		index++;
	return index;
}

void dtrace_add_histogram(struct text *text, const struct row *row)
{
	const struct bucket *bucket = row->buckets.items, *first = NULL, *last = NULL;
	struct chart chart = { row, scale_of(row->output) };
	size_t from, to;

	vec_for_each(each, &row->buckets) {
		__int128 count = bucket_count(row, each);

		chart.total += (long double)(count < 0 ? -count : count);
		chart.has_positive |= count > 0;
		chart.has_negative |= count < 0;
		first = first || !each->count ? first : each;
		last = each->count ? each : last;
	}
	from = first ? index_of(&chart.scale, first->value) :
	       row->output->function == FBTRACE_AGGREGATE_LQUANTIZE ? 1 :
								      index_of(&chart.scale, 0);
	to = last ? index_of(&chart.scale, last->value) : from;

	text_addf(text, "\n%*s %41s %-9s\n", VALUE_WIDTH, "value",
		  "------------- Distribution -------------", "count");
	for (size_t i = from - !!from, left = row->buckets.count;
	     i <= to + 1 && i < chart.scale.values.count; i++) {
		__int128 count = 0;

		for (; left && bucket->value <= chart.scale.values.items[i]; left--)
			count += bucket_count(row, bucket++);
		add_label(text, &chart, i);
		add_bar(text, &chart, count);
	}
	free(chart.scale.values.items);
}

void dtrace_add_stack(struct text *text, struct moment moment, const struct fbtrace_field *stack)
{
	text_add_char(text, '\n');
	text_add_stack(text, moment, stack, STACK_INDENT);
}

void dtrace_add_dump(struct text *text, const struct fbtrace_field *field)
{
	const u8 *bytes = (const u8 *)field->data;

	text_add(text, "\n           ");
	for (int i = 0; i < DUMP_WIDTH; i++)
		text_addf(text, "  %x", i);
	text_add(text, "  0123456789abcdef\n");
	for (u32 start = 0; start < field->size; start += DUMP_WIDTH) {
		u32 count = field->size - start < DUMP_WIDTH ? field->size - start : DUMP_WIDTH;

		text_addf(text, "%10x:", start);
		for (u32 i = 0; i < count; i++)
			text_addf(text, " %02x", bytes[start + i]);
		text_add_spaces(text, 3 * (DUMP_WIDTH - count) + 2);
		for (u32 i = start; i < start + count; i++)
			text_add_char(text, isascii(bytes[i]) && isprint(bytes[i]) ?
						    (char)bytes[i] :
						    '.');
		text_add_char(text, '\n');
	}
}

static void add_key(struct text *text, struct moment moment, const struct output *output,
		    size_t index, const struct fbtrace_field *field)
{
	bool is_number = field->kind == FBTRACE_FIELD_INTEGER && !field_count_places(field);
	struct text word = {};

	if (field_is_stack(field)) {
		dtrace_add_stack(text, moment, field);
		return;
	}
	text_add_named_field(&word, moment, output, index, field);
	if (is_number)
		text_addf(text, " %*s",
			  field->index > 4  ? VALUE_WIDTH :
			  field->index == 4 ? 8 :
			  field->index == 2 ? 5 :
					      3,
			  text_string(&word));
	else
		text_addf(text, "  %-*s", STRING_WIDTH, text_string(&word));
	text_free(&word);
}

void dtrace_add_rows(struct text *text, struct moment moment, const struct row *const *rows,
		     size_t count)
{
	struct fields key = rows[0]->key;
	const struct fbtrace_field *field;

	for (size_t i = 0; (field = fields_next_value(&key)); i++)
		add_key(text, moment, rows[0]->output, i, field);
	for (size_t i = 0; i < count; i++) {
		if (output_is_histogram(rows[i]->output)) {
			dtrace_add_histogram(text, rows[i]);
		} else {
			text_add_char(text, ' ');
			add_right(text, "", row_value(rows[i]), VALUE_WIDTH);
		}
	}
	text_add_char(text, '\n');
}
