// SPDX-License-Identifier: GPL-2.0
#include "trace/rows.h"
#include "trace/lane.h"

/* One CPU's row. */
struct part {
	u64 count;
	__int128 value;
	struct fields key;
};

struct gathering {
	const struct trace *trace;
	struct rows rows;
	struct map by_values;
	struct text values;
};

/* Up to version 2, a row's value is one signed word. */
static bool next_part(const struct trace *trace, struct cursor *bytes, struct part *part)
{
	bool is_wide = trace->version > 2;
	size_t head = is_wide ? sizeof(struct fbtrace_row) : offsetof(struct fbtrace_row, high);
	const struct fbtrace_row *row = (const void *)bytes->at;

	if (!cursor_has(bytes, head) || row->size < head || row->size % sizeof(u64) ||
	    row->size > head + MAX_RICH_WORDS * sizeof(u64) || !cursor_has(bytes, row->size))
		return false;
	part->count = row->count;
	part->value = is_wide ? fbtrace_row_value(row) : (s64)row->low;
	part->key = (struct fields){ (const u64 *)(bytes->at + head),
				     (const u64 *)(bytes->at + row->size) };
	bytes->at += row->size;
	return true;
}

__int128 row_value(const struct row *row)
{
	if (row->output->function == FBTRACE_AGGREGATE_COUNT)
		return row->count;
	if (row->output->function == FBTRACE_AGGREGATE_AVG)
		return row->count ? row->total / row->count : 0;
	return row->total;
}

static void add_to_bucket(struct row *row, __int128 value, u64 count)
{
	size_t at = 0;

	while (at < row->buckets.count && row->buckets.items[at].value < value)
		at++;
	if (at == row->buckets.count || row->buckets.items[at].value != value) {
		vec_add(&row->buckets);
		memmove(&row->buckets.items[at + 1], &row->buckets.items[at],
			(row->buckets.count - 1 - at) * sizeof(struct bucket));
		row->buckets.items[at] = (struct bucket){ value, 0 };
	}
	row->buckets.items[at].count += count;
}

static void combine(struct row *row, const struct part *part)
{
	struct fbtrace_row sum = { .count = row->count,
				   .low = (u64)row->total,
				   .high = (s64)(row->total >> 64) };

	fbtrace_row_add(&sum, row->output->function, part->count, part->value);
	row->count = sum.count;
	row->total = fbtrace_row_value(&sum);
}

/* Takes it off the end of the key. */
static bool take_bucket(struct fields *key, __int128 *bucket)
{
	const size_t words = FBTRACE_FIELD_WORDS(sizeof(u64));
	u64 magnitude;

	if ((size_t)(key->end - key->at) < words)
		return false;
	key->end -= words;
	*bucket = field_value((const struct fbtrace_field *)key->end);
	magnitude = (u64)(*bucket < 0 ? -*bucket : *bucket);
	return !(magnitude & (magnitude - 1));
}

/* Gives the same bytes for equal values, whatever their types. */
static void add_value(struct text *values, const struct fbtrace_field *field)
{
	struct fbtrace_field head = *field;

	if (field->kind == FBTRACE_FIELD_INTEGER) {
		head.index = field_value(field) < 0;
		head.flags &= FBTRACE_FIELD_CODE;
	} else if (field->kind == FBTRACE_FIELD_USER_STACK && !field_count_places(field)) {
		head.size = 0;
	}
	text_add_bytes(values, &head, sizeof(head));
	text_add_bytes(values, field->data, head.size);
}

static struct row *row_of(struct gathering *gathering, u16 number, const struct output *output,
			  struct fields key)
{
	struct text *values = &gathering->values;
	const struct fbtrace_field *field;
	struct row *row;

	values->length = 0;
	put_number(values, number, sizeof(number));
	for (struct fields rest = key; (field = fields_next(&rest));)
		add_value(values, field);
	row = map_get_name(&gathering->by_values, values->data, values->length);
	if (row)
		return row;
	row = xzalloc(sizeof(*row) + values->length);
	*row = (struct row){ .number = number, .output = output, .key = key };
	memcpy(row->values, values->data, values->length);
	map_set_name(&gathering->by_values, row->values, values->length, row);
	*vec_add(&gathering->rows.list) = row;
	return row;
}

static void add_part(struct gathering *gathering, struct part *part)
{
	const struct fbtrace_field *head = fields_next(&part->key);
	const struct output *output = head ? map_get(&gathering->trace->outputs, head->index) :
					     NULL;
	bool is_histogram = output && output->function == FBTRACE_AGGREGATE_QUANTIZE;
	__int128 bucket = 0;
	struct row *row;

	if (!output || output->kind != OUTPUT_AGGREGATION ||
	    (is_histogram && !take_bucket(&part->key, &bucket)))
		return;
	row = row_of(gathering, head->index, output, part->key);
	combine(row, part);
	if (is_histogram)
		add_to_bucket(row, bucket, part->count);
}

static int in_order(const void *a, const void *b)
{
	const struct row *x = *(struct row *const *)a, *y = *(struct row *const *)b;

	if (x->number != y->number)
		return x->number < y->number ? -1 : 1;
	if (row_value(x) != row_value(y))
		return row_value(x) < row_value(y) ? -1 : 1;
	return (x->key.at > y->key.at) - (x->key.at < y->key.at);
}

struct rows rows_gather(struct trace *trace)
{
	const u8 *start = (const u8 *)trace->rows.data;
	struct cursor bytes = { start, start ? start + trace->rows.length : NULL, false };
	struct gathering gathering = { trace };
	struct rows *rows = &gathering.rows;
	struct part part;

	while (next_part(trace, &bytes, &part)) {
		if (rows->list.count == trace_room(trace) / GATHERED_ROW_SIZE) {
			trace->outgrown = OUTGROWN_ROWS;
			break;
		}
		add_part(&gathering, &part);
	}
	map_free(&gathering.by_values);
	text_free(&gathering.values);
	vec_sort(&rows->list, in_order);
	return *rows;
}

void rows_free(struct rows *rows)
{
	vec_for_each(row, &rows->list) {
		free((*row)->buckets.items);
		free(*row);
	}
	free(rows->list.items);
}
