// SPDX-License-Identifier: GPL-2.0
#include "trace/outputs.h"

const char *aggregation_name(enum fbtrace_aggregation function)
{
	static const char *const names[FBTRACE_AGGREGATIONS] = {
		"count", "sum", "min", "max", "avg", "quantize", "stddev", "lquantize", "llquantize"
	};

	return function < FBTRACE_AGGREGATIONS ? names[function] : NULL;
}

void output_encode(const struct output *output, struct text *out)
{
	size_t item = begin_item(out);

	put_number(out, output->kind, sizeof(u8));
	put_number(out, output->function, sizeof(u8));
	put_string(out, output->text);
	for (unsigned int i = 0; i < output->nr_numbers; i++)
		put_number(out, (u32)output->numbers[i], sizeof(s32));
	end_item(out, item);
}

bool output_decode(struct output *output, struct cursor *item)
{
	u8 kind = get_number(item, sizeof(u8));
	u8 function = get_number(item, sizeof(u8));
	const char *text = get_string(item);

	if (item->overrun || kind >= OUTPUT_KINDS || function >= FBTRACE_AGGREGATIONS)
		return false;
	*output = (struct output){ kind, function, xstrndup(text, FBTRACE_MAX_STRING) };
	while (output->nr_numbers < OUTPUT_MAX_NUMBERS && item->end - item->at >= (int)sizeof(s32))
		output->numbers[output->nr_numbers++] = (s32)get_number(item, sizeof(s32));
	return true;
}
