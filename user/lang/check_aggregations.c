// SPDX-License-Identifier: GPL-2.0
/* The functions that aggregate, and the agreement among an aggregation's uses. */
#include <stdint.h>

#include "lang/checker.h"
#include "trace/conversion.h"
#include "trace/scale.h"

static enum key_class class_of(const struct expr *key)
{
	if (key->kind == EXPR_STACK)
		return key->op == FBTRACE_OP_PUT_STACK ? KEY_STACK : KEY_USER_STACK;
	return is_string(key) ? KEY_STRING : KEY_NUMBER;
}

static const char *describe(enum key_class class)
{
	return class == KEY_NUMBER ? "a number" : class == KEY_STRING ? "a string" : "a stack";
}

static void agree_on_keys(struct checker *checker, const struct typed_action *typed)
{
	struct map *all = &checker->script->scope->key_classes;
	u32 number = typed->action->output;
	char *classes = map_get(all, number);

	if (!classes && !checker->failed) {
		classes = xzalloc(FBTRACE_MAX_KEYS + 1);
		map_set(all, number, classes);
	}
	for (size_t i = 0; i < typed->fields.count && !checker->failed; i++) {
		enum key_class class = class_of(typed->fields.items[i]);

		if (classes[i] && classes[i] != (char)class)
			reject(checker, typed->action->fields.items[i].node->at,
			       "this key of @%.60s is %s elsewhere, and %s here",
			       checker->script->outputs.items[number].text, describe(classes[i]),
			       describe(class));
		else
			classes[i] = (char)class;
	}
}

static unsigned int check_linear(struct checker *checker, const struct node *node, s32 *numbers)
{
	struct node *const *operands = node->list.items;
	s64 lowest = check_constant(checker, operands[1], "the lower bound", INT32_MIN + 1,
				    INT32_MAX - 1);
	s64 highest =
		check_constant(checker, operands[2], "the upper bound", lowest + 1, INT32_MAX);
	s64 range = highest - lowest;
	s64 step = node->list.count > 3 ? check_constant(checker, operands[3], "the step", 1,
							 range < INT32_MAX ? range : INT32_MAX) :
					  1;

	if (range / step > UINT16_MAX)
		reject(checker, node->at, "lquantize() has at most %d buckets; give a larger step",
		       UINT16_MAX);
	numbers[LINEAR_LOWEST] = (s32)lowest;
	numbers[LINEAR_HIGHEST] = (s32)(highest - range % step);
	numbers[LINEAR_STEP] = (s32)step;
	return LINEAR_STEP + 1;
}

static unsigned int check_logarithmic(struct checker *checker, const struct node *node,
				      s32 *numbers)
{
	struct node *const *operands = node->list.items;
	s64 factor = check_constant(checker, operands[1], "the factor", 2, UINT16_MAX), most = -1;
	s64 lowest, steps, end = factor;

	for (u64 power = 1; power <= (u64)INT64_MAX / factor; power *= factor)
		most++;
	lowest = check_constant(checker, operands[2], "the lowest magnitude", 0, most);
	numbers[LOG_HIGHEST] =
		(s32)check_constant(checker, operands[3], "the highest magnitude", lowest, most);
	steps = check_constant(checker, operands[4], "the number of steps", 1, UINT16_MAX);
	if (steps > factor ? steps % factor : factor % steps)
		reject(checker, operands[4]->at,
		       "the steps must divide the factor, or the factor the steps");
	/* Where there are fewer values than steps, each has its own. */
	for (s64 i = 0; i < lowest || (i < numbers[LOG_HIGHEST] && end < steps); i++)
		end *= factor;
	if (end > steps && end % steps)
		reject(checker, operands[4]->at,
		       "the steps must divide %lld, a power of the factor", end);
	numbers[LOG_FACTOR] = (s32)factor;
	numbers[LOG_LOWEST] = (s32)lowest;
	numbers[LOG_STEPS] = (s32)steps;
	return LOG_STEPS + 1;
}

/* Returns how many of the call's operands it has taken. */
static size_t check_scale(struct checker *checker, const struct node *node, struct output *output)
{
	struct output wanted = { .function = output->function };
	bool is_linear = output->function == FBTRACE_AGGREGATE_LQUANTIZE;

	wanted.nr_numbers =
		(is_linear ? check_linear : check_logarithmic)(checker, node, wanted.numbers);
	if (!checker->failed && !scale_is_sound(&wanted))
		reject(checker, node->at, "a histogram has at most %d buckets", MAX_BUCKETS);
	if (output->nr_numbers &&
	    memcmp(output->numbers, wanted.numbers, sizeof(wanted.numbers)) != 0)
		reject(checker, node->at,
		       "@%.60s already has other buckets; give this one another name",
		       output->text);
	if (!checker->failed) {
		output->nr_numbers = wanted.nr_numbers;
		memcpy(output->numbers, wanted.numbers, sizeof(wanted.numbers));
	}
	return wanted.nr_numbers;
}

/* The bucket becomes one more key, under which the increment is summed. */
static void weigh(struct checker *checker, struct typed_action *typed, struct output *output)
{
	const struct node *node = typed->action->value;
	bool is_plain = output->function == FBTRACE_AGGREGATE_QUANTIZE;
	size_t count = is_plain ? 0 : check_scale(checker, node, output);
	struct expr bucket = { EXPR_CALL,
			       LONG_TYPE,
			       node->at,
			       FBTRACE_CALL_POWER_BUCKET,
			       { typed->value, constant(checker, INT_TYPE,
							ctype_is_signed(typed->value->type)) } };

	if (!is_plain)
		bucket.op = output->function == FBTRACE_AGGREGATE_LQUANTIZE ?
				    FBTRACE_CALL_LINEAR_BUCKET :
				    FBTRACE_CALL_LOG_BUCKET;
	for (size_t i = 0; i < count; i++)
		bucket.operands[2 + i] = constant(checker, INT_TYPE, output->numbers[i]);
	*vec_add(&typed->fields) = new_expr(checker, bucket);
	typed->value = node->list.count > 1 + count ?
			       check_integer(checker, node->list.items[1 + count]) :
			       constant(checker, INT_TYPE, 1);
}

/* sum(-size) is meant to take away, though C makes a huge number of it. */
static const struct expr *check_aggregated(struct checker *checker, const struct node *node)
{
	const struct expr *value = check_scalar(checker, node);

	if (node->kind != NODE_UNARY || node->op != '-' || ctype_is_signed(value->type))
		return value;
	return convert(checker, value, INTEGER_TYPE(ctype_size(value->type), true));
}

void check_aggregation(struct checker *checker, struct typed_action *typed)
{
	struct output *output = &checker->script->outputs.items[typed->action->output];
	const struct node *node = typed->action->value;

	agree_on_keys(checker, typed);
	if (!node->list.count)
		return;
	typed->value = check_aggregated(checker, node->list.items[0]);
	if (output_is_weighted(output) || output->function >= FBTRACE_AGGREGATE_LQUANTIZE)
		weigh(checker, typed, output);
}

static void check_conversions(struct checker *checker, const struct action *action,
			      const char *format, const char *classes)
{
	while ((format = strchr(format, '%'))) {
		struct conversion conversion;
		bool fits;

		format++;
		conversion = conversion_parse(&format);
		if (conversion.letter == '%' || conversion.takes_aggregation)
			continue;
		if (!*classes) {
			reject(checker, action->at,
			       "the format has more conversions than there are keys; %%@d is the value");
			return;
		}
		fits = *classes == KEY_NUMBER ? !strchr("sSk", conversion.letter) :
		       *classes == KEY_STRING ? !!strchr("sS", conversion.letter) :
						conversion.letter == 'k';
		if (!fits)
			reject(checker, action->at, "%%%c does not fit its key, which is %s",
			       conversion.letter, describe(*classes));
		classes++;
	}
}

/* An aggregation that a later clause feeds has no keys yet, but each body is checked again. */
void check_printa(struct checker *checker, const struct action *action)
{
	const struct output *output = &checker->script->outputs.items[action->output];
	const char *first = NULL;

	for (unsigned int i = 0; output->kind == OUTPUT_PRINTA && i < output->nr_numbers; i++) {
		const char *classes = map_get(&checker->script->scope->key_classes,
					      action->output + output->numbers[i]);

		if (first && classes && strcmp(first, classes) != 0)
			reject(checker, action->at,
			       "aggregations that are printed together need keys of the same types");
		first = first ?: classes;
	}
	if (first)
		check_conversions(checker, action, output->text, first);
}
