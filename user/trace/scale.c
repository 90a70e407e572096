// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>

#include "trace/scale.h"

static bool is_full(const struct scale *scale)
{
	return scale->values.count > MAX_BUCKETS;
}

static void add_linear(struct scale *scale, const s32 *numbers)
{
	*vec_add(&scale->values) = (s64)numbers[LINEAR_LOWEST] - 1;
	for (s64 value = numbers[LINEAR_LOWEST];
	     value <= numbers[LINEAR_HIGHEST] && !is_full(scale); value += numbers[LINEAR_STEP])
		*vec_add(&scale->values) = value;
}

/* Those above 0. */
static void add_logarithmic(struct scale *scale, s64 factor, int lowest, int highest, s64 steps)
{
	__int128 start = 1;

	for (int power = 0; start <= UINT64_MAX; power++, start *= factor) {
		__int128 end = start * factor, width = end / steps ?: 1;

		if (power >= lowest)
			*vec_add(&scale->values) = start;
		if (power > highest)
			return;
		for (__int128 value = start - start % width + width;
		     power >= lowest && value < end && !is_full(scale); value += width)
			*vec_add(&scale->values) = value;
	}
}

struct scale scale_of(const struct output *output)
{
	const s32 *numbers = output->numbers;
	struct scale scale = {}, positive = {};

	if (output->function == FBTRACE_AGGREGATE_LQUANTIZE) {
		add_linear(&scale, numbers);
		return scale;
	}
	if (output->function == FBTRACE_AGGREGATE_LLQUANTIZE)
		add_logarithmic(&positive, numbers[LOG_FACTOR], numbers[LOG_LOWEST],
				numbers[LOG_HIGHEST], numbers[LOG_STEPS]);
	else
		add_logarithmic(&positive, 2, 0, 63, 1);
	for (size_t i = positive.values.count; i--;)
		*vec_add(&scale.values) = -positive.values.items[i];
	*vec_add(&scale.values) = 0;
	vec_for_each(value, &positive.values)
		*vec_add(&scale.values) = *value;
	free(positive.values.items);
	return scale;
}

bool scale_is_sound(const struct output *output)
{
	const s32 *numbers = output->numbers;
	struct scale scale;
	bool fits;

	if (output->function == FBTRACE_AGGREGATE_LQUANTIZE)
		return numbers[LINEAR_STEP] > 0 &&
		       numbers[LINEAR_HIGHEST] > numbers[LINEAR_LOWEST] &&
		       ((s64)numbers[LINEAR_HIGHEST] - numbers[LINEAR_LOWEST]) /
					       numbers[LINEAR_STEP] +
				       2 <=
			       MAX_BUCKETS;
	if (output->function != FBTRACE_AGGREGATE_LLQUANTIZE)
		return true;
	if (numbers[LOG_FACTOR] < 2 || numbers[LOG_STEPS] < 1)
		return false;
	scale = scale_of(output);
	fits = !is_full(&scale);
	free(scale.values.items);
	return fits;
}
