/* SPDX-License-Identifier: GPL-2.0 */
/* What a script's numbered outputs are: the actions that put fields into events and keys. */
#ifndef TRACE_OUTPUTS_H
#define TRACE_OUTPUTS_H

#include <fbtrace/program.h>

#include "trace/types.h"

#define OUTPUT_MAX_NUMBERS 16

/* These numbers are in trace files. */
enum output_kind {
	OUTPUT_TRACE, /* one field: trace(), tracemem(), stack() or ustack() */
	OUTPUT_PRINTF, /* one field for each conversion */
	OUTPUT_AGGREGATION, /* one field for each key */

	/* The rest are orders, which the recorder carries out. */
	OUTPUT_PRINTA, /* one field, in which the recorder puts the number of a print */
	OUTPUT_CLEAR,
	OUTPUT_TRUNC, /* one field: how many rows to keep */
	OUTPUT_NORMALIZE, /* one field: the divisor */
	OUTPUT_SETOPT, /* the option's name, and any value */
	OUTPUT_OPTION, /* is in no event, and holds from the start */
	OUTPUT_KINDS
};

/* The numbers of lquantize(), and of llquantize(). */
enum {
	LINEAR_LOWEST,
	LINEAR_HIGHEST,
	LINEAR_STEP,
	LOG_FACTOR = 0,
	LOG_LOWEST,
	LOG_HIGHEST,
	LOG_STEPS,
};

struct output {
	enum output_kind kind;
	enum fbtrace_aggregation function;
	char *text; /* the expression as written, the format, the name after the @, or NAME=VALUE */

	/*
	 * Of an order, how far each of its aggregations' numbers is from its own. A histogram
	 * that has any is weighted: its rows sum increments, and do not count values.
	 */
	unsigned int nr_numbers;
	s32 numbers[OUTPUT_MAX_NUMBERS];

	/* For each field that has names, or is a struct: its type is the last of these. */
	struct types *types[FBTRACE_MAX_KEYS];
	u8 untyped; /* while compiling: a bit for each field that some use gives no such type, or another */
};

static inline bool output_is_order(const struct output *output)
{
	return output->kind >= OUTPUT_PRINTA;
}

static inline bool output_is_histogram(const struct output *output)
{
	return output->function == FBTRACE_AGGREGATE_QUANTIZE ||
	       output->function >= FBTRACE_AGGREGATE_LQUANTIZE;
}

static inline bool output_is_weighted(const struct output *output)
{
	return output_is_histogram(output) && output->nr_numbers;
}

/* NULL past the last. */
const char *aggregation_name(enum fbtrace_aggregation function);

static inline const struct type *output_field_type(const struct output *output, size_t index)
{
	return index < FBTRACE_MAX_KEYS && output->types[index] ? types_last(output->types[index]) :
								  NULL;
}

/* Takes @types, which may be NULL. Returns whether the field has been given that type by all. */
bool output_offer_type(struct output *output, size_t index, struct types *types);
void output_free(struct output *output);

void output_encode(const struct output *output, struct text *out);
/* Returns false if the item is no output that this version knows. */
bool output_decode(struct output *output, struct cursor *item);

#endif
