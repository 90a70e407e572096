// SPDX-License-Identifier: GPL-2.0
#include "view/printa.h"
#include "view/dtrace.h"
#include "view/printf.h"

/* The rows of all the aggregations that have one key. */
struct line {
	const struct row *rows[OUTPUT_MAX_NUMBERS];
};

struct table {
	struct rows rows;
	size_t width;
	u16 numbers[OUTPUT_MAX_NUMBERS];
	struct sorting sorting;
	VEC(struct line) lines;
	VEC(struct row *) blanks;
};

/* A row's values start with its aggregation's number. */
static void join(struct table *table)
{
	struct map by_key = {};

	vec_for_each(entry, &table->rows.list) {
		const struct row *row = *entry;
		size_t count = table->lines.count + 1;
		size_t line =
			(size_t)map_add_name(&by_key, (const char *)row->values + sizeof(u16), row->values_size - sizeof(u16), (void *)count) ?:
				count;

		if (line == count)
			*vec_add(&table->lines) = (struct line){};
		for (size_t i = 0; i < table->width; i++) {
			if (table->numbers[i] == row->number)
				table->lines.items[line - 1].rows[i] = row;
		}
	}
	map_free(&by_key);
}

/* An aggregation that lacks the key has it as 0. */
static void fill(struct table *table, const struct trace *trace, struct line *line)
{
	struct fields key = {};

	for (size_t i = 0; i < table->width; i++)
		key = line->rows[i] ? line->rows[i]->key : key;
	for (size_t i = 0; i < table->width; i++) {
		struct row *blank;

		if (line->rows[i])
			continue;
		line->rows[i] = *vec_add(&table->blanks) = blank = xzalloc(sizeof(*blank));
		blank->output = map_get(&trace->outputs, table->numbers[i]);
		blank->settings = rows_settings(&table->rows, table->numbers[i]);
		blank->key = key;
	}
}

static int in_order(const void *a, const void *b, void *data)
{
	const struct line *x = a, *y = b;
	const struct table *table = data;
	size_t first = table->sorting.first_value < table->width ? table->sorting.first_value : 0;
	int order = 0;

	for (size_t i = 0; !order && !table->sorting.by_key && i < table->width; i++) {
		__int128 left = row_raw_value(x->rows[(first + i) % table->width]);
		__int128 right = row_raw_value(y->rows[(first + i) % table->width]);

		order = (left > right) - (left < right);
	}
	order = order ?: rows_compare_keys(x->rows[0], y->rows[0], table->sorting.first_key);
	return table->sorting.is_reversed ? -order : order;
}

static void add_lines(struct text *text, struct moment moment, const char *format,
		      struct table *table)
{
	join(table);
	vec_for_each(line, &table->lines)
		fill(table, moment.trace, line);
	table->sorting = rows_settings(&table->rows, table->numbers[0])->sorting;
	if (table->lines.count)
		qsort_r(table->lines.items, table->lines.count, sizeof(struct line), in_order,
			table);

	if (!*format)
		text_add_char(text, '\n');
	vec_for_each(line, &table->lines) {
		struct fields key = line->rows[0]->key;

		if (*format)
			text_add_formatted(text, moment, format, &key, line->rows, table->width);
		else
			dtrace_add_rows(text, moment, line->rows, table->width);
	}
}

void text_add_print(struct text *text, struct moment moment, u16 number, u64 print)
{
	const struct output *output = map_get(&moment.trace->outputs, number);
	struct table table = {};
	struct text raw = {};

	for (unsigned int i = 0; i < output->nr_numbers; i++) {
		table.numbers[table.width] = number + (u32)output->numbers[i];
		table.width += !!map_get(&moment.trace->outputs, table.numbers[table.width]);
	}
	trace_read_print(moment.trace, print, &raw);
	rows_add(&table.rows, moment.trace, (const u8 *)raw.data, raw.length);
	moment.time = LATEST;
	if (table.width)
		add_lines(text, moment, output->text, &table);
	vec_free_all(&table.blanks);
	free(table.lines.items);
	rows_free(&table.rows);
	text_free(&raw);
}
