/* SPDX-License-Identifier: GPL-2.0 */
/* Following the records of one lane, in a ring or in a file. */
#ifndef TRACE_LANE_H
#define TRACE_LANE_H

#include <fbtrace/ring.h>

#include "base/base.h"

/* What earlier records have said, and later ones take for granted. */
struct lane_state {
	u64 time;
	struct fbtrace_task task;
};

#define WORDS_OF(type) (sizeof(type) / sizeof(u64))

/* The fewest words that a record with this id can have. */
static inline size_t record_min_words(u32 id)
{
	switch (id) {
	case FBTRACE_REC_TASK:
		return 1 + WORDS_OF(struct fbtrace_task);
	case FBTRACE_REC_LOST:
		return 1 + WORDS_OF(struct fbtrace_gap);
	case FBTRACE_REC_TIME:
	case FBTRACE_REC_CONTEXT:
	case FBTRACE_REC_MISSED:
	case FBTRACE_REC_EXIT:
		return 2;
	default:
		return 1;
	}
}

/* Takes in the record, given @available words. Returns its length, or 0 if it is malformed. */
static inline size_t lane_advance(struct lane_state *state, const struct fbtrace_record *record,
				  size_t available)
{
	size_t words = FBTRACE_TAG_WORDS(record->tag);
	u32 id = FBTRACE_TAG_ID(record->tag);

	if (words - 1 >= available)
		return 0;
	state->time += record->delta;
	if (id >= FBTRACE_FIRST_SITE)
		return words;

	if (words < record_min_words(id))
		return 0;
	if (id == FBTRACE_REC_TIME)
		state->time = record->data[0];
	else if (id == FBTRACE_REC_TASK)
		memcpy(&state->task, record->data, sizeof(state->task));
	else if (id == FBTRACE_REC_CONTEXT)
		state->task.context = record->data[0];
	return words;
}

#endif
