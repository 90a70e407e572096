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
	struct trace *trace;
	struct rows *rows;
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

static u64 square_root(unsigned __int128 square)
{
	u64 root = 0;

	for (u64 bit = 1ULL << 63; bit; bit >>= 1) {
		if ((unsigned __int128)(root | bit) * (root | bit) <= square)
			root |= bit;
	}
	return root;
}

/* About the whole part of the mean first, so that nothing is lost by rounding that. */
static u64 deviation(const struct row *row)
{
	__int128 mean = row->total / row->count, rest = row->total % row->count;
	unsigned __int128 about = row->squares -
				  (unsigned __int128)mean * ((unsigned __int128)row->total + rest);
	unsigned __int128 excess = ((unsigned __int128)rest * rest + row->count - 1) / row->count;

	return square_root((about - excess) / row->count);
}

static __int128 normalized(const struct row *row, __int128 value)
{
	s64 divisor = row->settings->divisor;

	return divisor == -1 ? (__int128)-(unsigned __int128)value : value / (divisor ?: 1);
}

__int128 row_raw_value(const struct row *row)
{
	if (row->output->function == FBTRACE_AGGREGATE_COUNT || !row->count)
		return row->count;
	if (row->output->function == FBTRACE_AGGREGATE_AVG)
		return row->total / row->count;
	return row->output->function == FBTRACE_AGGREGATE_STDDEV ? deviation(row) : row->total;
}

__int128 row_value(const struct row *row)
{
	return normalized(row, row_raw_value(row));
}

__int128 bucket_count(const struct row *row, const struct bucket *bucket)
{
	return normalized(row, fbtrace_widen(bucket->count, output_is_weighted(row->output)));
}

static void add_to_bucket(struct row *row, __int128 value, u64 count)
{
	size_t at = 0;

	for (size_t end = row->buckets.count; at < end;) {
		size_t middle = at + (end - at) / 2;

		if (row->buckets.items[middle].value < value)
			at = middle + 1;
		else
			end = middle;
	}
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
static bool take_bucket(const struct output *output, struct fields *key, __int128 *bucket)
{
	const size_t words = FBTRACE_FIELD_WORDS(sizeof(u64));
	u64 magnitude;

	if ((size_t)(key->end - key->at) < words)
		return false;
	key->end -= words;
	*bucket = field_value((const struct fbtrace_field *)key->end);
	magnitude = (u64)(*bucket < 0 ? -*bucket : *bucket);
	return output->function != FBTRACE_AGGREGATE_QUANTIZE || !(magnitude & (magnitude - 1));
}

/* Addresses that stand for the same function or module are one key. */
static bool add_symbol(struct gathering *gathering, const struct fbtrace_field *field)
{
	struct place place = field_place(field, 0);
	const struct name *name;

	if (field->flags & FBTRACE_FIELD_MODULE)
		place.is_return = IS_MODULE;
	name = names_find(&gathering->trace->names, &place);
	if (!name)
		return false;
	put_number(&gathering->values, FBTRACE_FIELD_KINDS, sizeof(u8));
	text_add_bytes(&gathering->values, name->text, strcspn(name->text, "+"));
	text_add_char(&gathering->values, '\0');
	return true;
}

/* Gives the same bytes for equal values, whatever their types. */
static void add_value(struct gathering *gathering, const struct fbtrace_field *field)
{
	struct fbtrace_field head = *field;

	if (field_is_symbol(field) && add_symbol(gathering, field))
		return;
	if (field->kind == FBTRACE_FIELD_INTEGER) {
		head.index = field_value(field) < 0;
		head.flags &= FBTRACE_FIELD_CODE;
	} else if (field->kind == FBTRACE_FIELD_STRING) {
		head.flags &= ~FBTRACE_FIELD_LITERAL;
	} else if (field->kind == FBTRACE_FIELD_USER_STACK && !field_count_places(field)) {
		head.size = 0;
	}
	text_add_bytes(&gathering->values, &head, sizeof(head));
	text_add_bytes(&gathering->values, field->data, head.size);
}

struct settings *rows_settings(struct rows *rows, u32 number)
{
	struct settings *settings = map_get(&rows->settings, number);

	if (!settings) {
		settings = xzalloc(sizeof(*settings));
		map_set(&rows->settings, number, settings);
	}
	return settings;
}

static struct row *row_of(struct gathering *gathering, u16 number, const struct output *output,
			  struct fields key)
{
	size_t key_words = gathering->rows->owns_keys ? key.end - key.at : 0, words;
	struct text *values = &gathering->values;
	struct rows *rows = gathering->rows;
	const struct fbtrace_field *field;
	struct row *row;

	values->length = 0;
	put_number(values, number, sizeof(number));
	for (struct fields rest = key; (field = fields_next(&rest));)
		add_value(gathering, field);
	row = map_get_name(&rows->by_values, values->data, values->length);
	if (row)
		return row;
	words = (values->length + sizeof(u64) - 1) / sizeof(u64);
	row = xzalloc(sizeof(*row) + (words + key_words) * sizeof(u64));
	*row = (struct row){ number, values->length, output, rows_settings(rows, number), key };
	memcpy(row->values, values->data, values->length);
	if (rows->owns_keys)
		row->key = (struct fields){ memcpy(row->values + words, key.at,
						   key_words * sizeof(u64)),
					    row->values + words + key_words };
	map_set_name(&rows->by_values, (const char *)row->values, values->length, row);
	*vec_add(&rows->list) = row;
	return row;
}

static void add_to_row(struct row *row, struct part *part, __int128 bucket)
{
	if (row->output->function == FBTRACE_AGGREGATE_STDDEV && bucket) {
		row->squares += part->value;
		return;
	}
	if (output_is_histogram(row->output) && part->count)
		add_to_bucket(row, bucket,
			      output_is_weighted(row->output) ? (u64)part->value : part->count);
	if (output_is_weighted(row->output))
		part->value = (__int128)((unsigned __int128)bucket * (s64)part->value);
	if (part->count)
		combine(row, part);
}

static bool has_buckets(const struct output *output)
{
	return output->function >= FBTRACE_AGGREGATE_QUANTIZE;
}

static void add_part(struct gathering *gathering, struct part *part)
{
	const struct fbtrace_field *head = fields_next(&part->key);
	const struct output *output = head ? map_get(&gathering->trace->outputs, head->index) :
					     NULL;
	__int128 bucket = 0;

	if (!output || output->kind != OUTPUT_AGGREGATION)
		return;
	if (head->kind == FBTRACE_FIELD_SETTINGS && head->size >= sizeof(struct settings))
		memcpy(rows_settings(gathering->rows, head->index), head->data,
		       sizeof(struct settings));
	else if (!has_buckets(output) || take_bucket(output, &part->key, &bucket))
		add_to_row(row_of(gathering, head->index, output, part->key), part, bucket);
}

void rows_add(struct rows *rows, struct trace *trace, const u8 *start, size_t size)
{
	struct cursor bytes = { start, start ? start + size : NULL, false };
	struct gathering gathering = { trace, rows };
	struct part part;

	while (next_part(trace, &bytes, &part)) {
		if (rows->list.count == trace_room(trace) / GATHERED_ROW_SIZE) {
			trace->outgrown = OUTGROWN_ROWS;
			break;
		}
		add_part(&gathering, &part);
	}
	text_free(&gathering.values);
}

static int compare_fields(const struct fbtrace_field *a, const struct fbtrace_field *b)
{
	if (a->kind == FBTRACE_FIELD_INTEGER && b->kind == a->kind)
		return (field_value(a) > field_value(b)) - (field_value(a) < field_value(b));
	return memcmp(a->data, b->data, a->size < b->size ? a->size : b->size) ?:
		       (a->size > b->size) - (a->size < b->size);
}

int rows_compare_keys(const struct row *a, const struct row *b, unsigned int first)
{
	struct fields x = a->key, y = b->key;
	int wrapped = 0;

	for (unsigned int i = 0;; i++) {
		const struct fbtrace_field *left = fields_next(&x), *right = fields_next(&y);
		int order = left && right ? compare_fields(left, right) : 0;

		if (!left || !right)
			return wrapped;
		if (order && i >= first)
			return order;
		wrapped = wrapped ?: order;
	}
}

static int in_order(const void *a, const void *b)
{
	const struct row *x = *(struct row *const *)a, *y = *(struct row *const *)b;
	const struct sorting *sorting = &x->settings->sorting;
	int order = 0;

	if (x->number != y->number)
		return x->number < y->number ? -1 : 1;
	if (!sorting->by_key)
		order = (row_raw_value(x) > row_raw_value(y)) -
			(row_raw_value(x) < row_raw_value(y));
	order = order ?: rows_compare_keys(x, y, sorting->first_key);
	return sorting->is_reversed ? -order : order;
}

void rows_sort(struct rows *rows)
{
	vec_sort(&rows->list, in_order);
}

struct rows rows_gather(struct trace *trace)
{
	struct rows rows = {};

	rows_add(&rows, trace, (const u8 *)trace->rows.data, trace->rows.length);
	map_free(&rows.by_values);
	rows_sort(&rows);
	return rows;
}

static void row_free(struct row *row)
{
	free(row->buckets.items);
	free(row);
}

void rows_drop(struct rows *rows, bool (*drops)(void *data, const struct row *row), void *data)
{
	size_t kept = 0;

	map_free(&rows->by_values);
	vec_for_each(entry, &rows->list) {
		struct row *row = *entry;

		if (drops(data, row)) {
			row_free(row);
			continue;
		}
		rows->list.items[kept++] = row;
		map_set_name(&rows->by_values, (const char *)row->values, row->values_size, row);
	}
	rows->list.count = kept;
}

void rows_free(struct rows *rows)
{
	vec_for_each(row, &rows->list)
		row_free(*row);
	map_for_each(entry, &rows->settings)
		free(entry->value);
	map_free(&rows->settings);
	map_free(&rows->by_values);
	free(rows->list.items);
}

static void encode_part(const struct row *row, u64 count, __int128 value, __int128 bucket,
			struct text *out)
{
	const struct fbtrace_field head = { FBTRACE_FIELD_OUTPUT, .index = row->number };
	const struct fbtrace_field last = { FBTRACE_FIELD_INTEGER,
					    bucket < 0 ? FBTRACE_FIELD_SIGNED : 0, sizeof(u64),
					    sizeof(u64) };
	size_t key_size = (row->key.end - row->key.at) * sizeof(u64);
	struct fbtrace_row part = { sizeof(part) + sizeof(head) + key_size, 0, count, (u64)value,
				    (s64)(value >> 64) };

	part.size += has_buckets(row->output) ? sizeof(last) + sizeof(u64) : 0;
	text_add_bytes(out, &part, sizeof(part));
	text_add_bytes(out, &head, sizeof(head));
	text_add_bytes(out, row->key.at, key_size);
	if (has_buckets(row->output)) {
		text_add_bytes(out, &last, sizeof(last));
		put_number(out, (u64)bucket, sizeof(u64));
	}
}

void row_encode(const struct row *row, struct text *out)
{
	bool is_weighted = output_is_weighted(row->output);

	if (!row->buckets.count)
		encode_part(row, row->count, row->total, 0, out);
	if (row->output->function == FBTRACE_AGGREGATE_STDDEV)
		encode_part(row, row->count, (__int128)row->squares, 1, out);
	/* The first part stands for all that the buckets do not tell apart. */
	vec_for_each(bucket, &row->buckets) {
		bool is_first = bucket == row->buckets.items;

		if (is_weighted)
			encode_part(row, is_first ? row->count - row->buckets.count + 1 : 1,
				    (s64)bucket->count, bucket->value, out);
		else
			encode_part(row, bucket->count, is_first ? row->total : 0, bucket->value,
				    out);
	}
}

void settings_encode(u32 number, const struct settings *settings, struct text *out)
{
	const struct fbtrace_field head = { FBTRACE_FIELD_SETTINGS, 0, number, sizeof(*settings) };
	const struct fbtrace_row row = { sizeof(row) + sizeof(head) + sizeof(*settings) };

	text_add_bytes(out, &row, sizeof(row));
	text_add_bytes(out, &head, sizeof(head));
	text_add_bytes(out, settings, sizeof(*settings));
}
