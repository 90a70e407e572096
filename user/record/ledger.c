// SPDX-License-Identifier: GPL-2.0
#include "record/ledger.h"

#define ALL_AGGREGATIONS (~0U)

static const struct output *output_of(const struct ledger *ledger, u32 number)
{
	return map_get(&ledger->writer->live->outputs, number);
}

static char *take_string(struct fields *fields)
{
	const struct fbtrace_field *field = fields_next_value(fields);

	return field ? xstrndup((const char *)field->data, field->size) : NULL;
}

static void note_orders(void *data, struct fields fields, u64 ticks)
{
	struct ledger *ledger = data;
	const struct fbtrace_field *head;

	while ((head = fields_next(&fields))) {
		const struct output *output =
			head->kind == FBTRACE_FIELD_OUTPUT ? output_of(ledger, head->index) : NULL;
		struct order order = { ticks, ledger->orders.count, head->index };
		struct fbtrace_field *operand;

		if (!output || !output_is_order(output))
			continue;
		if (output->kind == OUTPUT_SETOPT) {
			order.option = take_string(&fields);
			order.value = take_string(&fields);
		}
		operand = (struct fbtrace_field *)fields_next_value(&fields);
		if (operand && operand->size && output->kind == OUTPUT_PRINTA)
			operand->data[0] = ++ledger->prints;
		order.operand = operand ? (s64)field_word(operand) : 0;
		*vec_add(&ledger->orders) = order;
	}
}

static void set_option(struct ledger *ledger, const char *text)
{
	char *name = xstrdup(text), *value = name;

	strsep(&value, "=");
	sorting_set(&ledger->sorting, name, value);
	free(name);
}

void ledger_consider(struct ledger *ledger, struct writer *writer)
{
	for (; ledger->outputs_seen < writer->live->outputs.count; ledger->outputs_seen++) {
		const struct output *output = map_get(&writer->live->outputs, ledger->outputs_seen);

		if (!output || !output_is_order(output))
			continue;
		ledger->writer = writer;
		ledger->rows.owns_keys = true;
		writer->on_outputs = note_orders;
		writer->outputs_data = ledger;
		if (output->kind == OUTPUT_OPTION)
			set_option(ledger, output->text);
	}
}

void ledger_add_rows(void *data, const u8 *rows, size_t size)
{
	struct ledger *ledger = data;

	rows_add(&ledger->rows, ledger->writer->live, rows, size);
}

static void encode(struct ledger *ledger, u32 number, struct text *out)
{
	map_for_each(entry, &ledger->rows.settings) {
		struct settings *settings = entry->value;

		settings->sorting = ledger->sorting;
		if (number == ALL_AGGREGATIONS || number == entry->key)
			settings_encode(entry->key, settings, out);
	}
	vec_for_each(row, &ledger->rows.list) {
		if (number == ALL_AGGREGATIONS || number == (*row)->number)
			row_encode(*row, out);
	}
}

static void print(struct ledger *ledger, const struct order *order, const struct output *output)
{
	struct text rows = {};

	for (unsigned int i = 0; i < output->nr_numbers; i++) {
		u32 number = order->number + output->numbers[i];
		bool is_repeated = false;

		for (unsigned int j = 0; j < i; j++)
			is_repeated |= output->numbers[j] == output->numbers[i];
		rows_settings(&ledger->rows, number)->is_printed = true;
		if (!is_repeated)
			encode(ledger, number, &rows);
	}
	writer_flush(ledger->writer);
	writer_print(ledger->writer, order->operand, (const u8 *)rows.data, rows.length);
	text_free(&rows);
}

static void clear(struct ledger *ledger, u32 number)
{
	vec_for_each(entry, &ledger->rows.list) {
		struct row *row = *entry;

		if (row->number == number)
			row->squares = row->total = row->count = row->buckets.count = 0;
	}
}

struct truncation {
	u32 number;
	u64 kept, met;
};

static bool is_beyond(void *data, const struct row *row)
{
	struct truncation *truncation = data;

	return row->number == truncation->number && truncation->met++ >= truncation->kept;
}

/* Keeps the highest values, or for a negative count the lowest, whatever the order of printing. */
static void truncate_rows(struct ledger *ledger, u32 number, s64 count)
{
	struct truncation truncation = { number, count < 0 ? -(u64)count : (u64)count };

	rows_settings(&ledger->rows, number)->sorting =
		(struct sorting){ .is_reversed = count > 0 };
	if (count)
		rows_sort(&ledger->rows);
	rows_drop(&ledger->rows, is_beyond, &truncation);
}

static void carry_out(struct ledger *ledger, const struct order *order)
{
	const struct output *output = output_of(ledger, order->number);
	u32 subject = order->number + output->numbers[0];

	if (output->kind == OUTPUT_PRINTA)
		print(ledger, order, output);
	else if (output->kind == OUTPUT_CLEAR)
		clear(ledger, subject);
	else if (output->kind == OUTPUT_TRUNC)
		truncate_rows(ledger, subject, order->operand);
	else if (output->kind == OUTPUT_NORMALIZE && order->operand)
		rows_settings(&ledger->rows, subject)->divisor = order->operand;
	else if (output->kind == OUTPUT_NORMALIZE)
		warning("a normalize() by 0 was passed over");
	else if (order->option && sorting_has_option(order->option) &&
		 !sorting_set(&ledger->sorting, order->option, order->value))
		warning("a setopt() of %s was passed over, as its value is wrong", order->option);
}

static int by_time(const void *a, const void *b)
{
	const struct order *x = a, *y = b;

	return (x->ticks > y->ticks) - (x->ticks < y->ticks) ?:
		       (x->index > y->index) - (x->index < y->index);
}

static void forget_orders(struct ledger *ledger)
{
	vec_for_each(order, &ledger->orders) {
		free(order->option);
		free(order->value);
	}
	ledger->orders.count = 0;
}

void ledger_carry_out(struct ledger *ledger)
{
	vec_sort(&ledger->orders, by_time);
	vec_for_each(order, &ledger->orders)
		carry_out(ledger, order);
	forget_orders(ledger);
}

void ledger_write_rows(struct ledger *ledger)
{
	struct text rows = {};

	encode(ledger, ALL_AGGREGATIONS, &rows);
	writer_rows(ledger->writer, (const u8 *)rows.data, rows.length);
	text_free(&rows);
}

void ledger_free(struct ledger *ledger)
{
	forget_orders(ledger);
	free(ledger->orders.items);
	rows_free(&ledger->rows);
}
