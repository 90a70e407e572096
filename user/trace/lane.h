/* SPDX-License-Identifier: GPL-2.0 */
/* Following the records of one lane, in a ring or in a file. */
#ifndef TRACE_LANE_H
#define TRACE_LANE_H

#include <fbtrace/program.h>
#include <fbtrace/ring.h>

#include "trace/fields.h"

/* What earlier records have said, and later ones take for granted. */
struct lane_state {
	u64 time;
	struct fbtrace_task task;
};

#define WORDS_OF(type) (sizeof(type) / sizeof(u64))

/* The most fields that a program can put, and more values than any site has. */
#define MAX_RICH_WORDS (FBTRACE_MAX_OUTPUT_WORDS + 32)
/* In a ring, a sample may follow. */
#define MAX_SAMPLED_WORDS (MAX_RICH_WORDS + FBTRACE_MAX_SAMPLE / sizeof(u64))

/* The fewest words that a record with this id can have. */
static inline size_t record_min_words(u32 id)
{
	switch (id) {
	case FBTRACE_REC_TASK:
		return 1 + WORDS_OF(struct fbtrace_task);
	case FBTRACE_REC_LOST:
		return 1 + WORDS_OF(struct fbtrace_gap);
	case FBTRACE_REC_WAKE:
		return 1 + WORDS_OF(struct fbtrace_wake);
	case FBTRACE_REC_RUN:
		return 1 + WORDS_OF(struct fbtrace_run);
	case FBTRACE_REC_SWITCH_OUT:
	case FBTRACE_REC_SWITCH_IN:
	case FBTRACE_REC_TYPED:
	case FBTRACE_REC_OVERWRITTEN:
	case FBTRACE_REC_TIME:
	case FBTRACE_REC_CONTEXT:
	case FBTRACE_REC_MISSED:
	case FBTRACE_REC_UNWOUND:
	case FBTRACE_REC_EXIT:
	case FBTRACE_REC_RICH:
	case FBTRACE_REC_OPEN:
		return 2;
	default:
		return 1;
	}
}

static inline bool record_is_rich(const struct fbtrace_record *record)
{
	return FBTRACE_TAG_ID(record->tag) == FBTRACE_REC_RICH ||
	       FBTRACE_TAG_ID(record->tag) == FBTRACE_REC_OPEN;
}

static inline struct fields rich_fields(const struct fbtrace_record *record)
{
	const struct fbtrace_rich *rich = (const void *)record->data;

	return (struct fields){ record->data + FBTRACE_TAG_WORDS(rich->tag),
				record->data + 1 + rich->words };
}

/* Takes in the record, given @available words. Returns its length, or 0 if it is malformed. */
static inline size_t lane_advance_up_to(struct lane_state *state,
					const struct fbtrace_record *record, size_t available,
					size_t max_rich_words)
{
	size_t words = FBTRACE_TAG_WORDS(record->tag);
	u32 id = FBTRACE_TAG_ID(record->tag);

	if (words - 1 >= available)
		return 0;
	if (id >= FBTRACE_FIRST_SITE) {
		state->time += record->delta;
		return words;
	}

	if (words < record_min_words(id))
		return 0;
	if (record_is_rich(record)) {
		const struct fbtrace_rich *rich = (const void *)record->data;

		if (words != 2 || rich->words > max_rich_words || rich->words > available - words ||
		    FBTRACE_TAG_WORDS(rich->tag) - 1U > rich->words)
			return 0;
		words += rich->words;
	}
	state->time += record->delta;
	if (id == FBTRACE_REC_TIME)
		state->time = record->data[0];
	else if (id == FBTRACE_REC_TASK)
		memcpy(&state->task, record->data, sizeof(state->task));
	else if (id == FBTRACE_REC_CONTEXT)
		state->task.context = record->data[0];
	return words;
}

static inline size_t lane_advance(struct lane_state *state, const struct fbtrace_record *record,
				  size_t available)
{
	return lane_advance_up_to(state, record, available, MAX_RICH_WORDS);
}

static inline size_t ring_advance(struct lane_state *state, const struct fbtrace_record *record,
				  size_t available)
{
	return lane_advance_up_to(state, record, available, MAX_SAMPLED_WORDS);
}

#endif
