// SPDX-License-Identifier: GPL-2.0
#include "trace/outputs.h"

const char *aggregation_name(enum fbtrace_aggregation function)
{
	static const char *const names[FBTRACE_AGGREGATIONS] = {
		"count", "sum", "min", "max", "avg", "quantize", "stddev", "lquantize", "llquantize"
	};

	return function < FBTRACE_AGGREGATIONS ? names[function] : NULL;
}

static void free_types(struct types *types)
{
	if (types)
		types_free(types);
	free(types);
}

static void encode_types(const struct types *types, struct text *out)
{
	vec_for_each(type, &types->all)
		type_encode(*type, out);
}

static bool are_same(const struct types *a, const struct types *b)
{
	struct text first = {}, second = {};
	bool same;

	encode_types(a, &first);
	encode_types(b, &second);
	same = first.length == second.length &&
	       !memcmp(text_string(&first), text_string(&second), first.length);
	text_free(&first);
	text_free(&second);
	return same;
}

bool output_offer_type(struct output *output, size_t index, struct types *types)
{
	if (types && !output->types[index]) {
		output->types[index] = types;
	} else {
		if (!types || !are_same(types, output->types[index]))
			output->untyped |= 1U << index;
		free_types(types);
	}
	return !(output->untyped & 1U << index);
}

void output_free(struct output *output)
{
	for (size_t i = 0; i < FBTRACE_MAX_KEYS; i++)
		free_types(output->types[i]);
	free(output->text);
}

void output_encode(const struct output *output, struct text *out)
{
	size_t item = begin_item(out), inner;

	put_number(out, output->kind, sizeof(u8));
	put_number(out, output->function, sizeof(u8));
	put_string(out, output->text);
	put_number(out, output->nr_numbers, sizeof(u8));
	for (unsigned int i = 0; i < output->nr_numbers; i++)
		put_number(out, (u32)output->numbers[i], sizeof(s32));
	for (size_t i = 0; i < FBTRACE_MAX_KEYS; i++) {
		if (!output->types[i] || output->untyped & 1U << i)
			continue;
		inner = begin_item(out);
		put_number(out, i, sizeof(u8));
		encode_types(output->types[i], out);
		end_item(out, inner);
	}
	end_item(out, item);
}

/* A field whose types are damaged is shown without. */
static void decode_types(struct output *output, struct cursor in)
{
	size_t index = get_number(&in, sizeof(u8));
	struct types *types = xzalloc(sizeof(*types));
	bool ok = index < FBTRACE_MAX_KEYS && !output->types[index] && cursor_more(&in);

	while (ok && cursor_more(&in)) {
		struct cursor item = get_item(&in);

		ok = types_decode(types, &item);
	}
	if (ok && types_last(types)->kind != TYPE_FUNCTION && types_last(types)->kind != TYPE_NAMES)
		output->types[index] = types;
	else
		free_types(types);
}

bool output_decode(struct output *output, struct cursor *item)
{
	u8 kind = get_number(item, sizeof(u8));
	u8 function = get_number(item, sizeof(u8));
	const char *text = get_string(item);
	u8 nr_numbers = cursor_more(item) ? get_number(item, sizeof(u8)) : 0;

	if (!cursor_has(item, nr_numbers * sizeof(s32)) || kind >= OUTPUT_KINDS ||
	    function >= FBTRACE_AGGREGATIONS || nr_numbers > OUTPUT_MAX_NUMBERS)
		return false;
	*output = (struct output){ kind, function, xstrndup(text, FBTRACE_MAX_STRING) };
	while (output->nr_numbers < nr_numbers)
		output->numbers[output->nr_numbers++] = (s32)get_number(item, sizeof(s32));
	while (cursor_more(item))
		decode_types(output, get_item(item));
	return true;
}
