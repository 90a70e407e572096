/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The writer of one lane of a ring. See <fbtrace/ring.h> for the barriers.
 *
 * The caller makes sure that nothing else enters the lane: interrupts are off,
 * and an NMI, which may land anywhere here, has a lane of its own. All state
 * is private; of the shared memory only the tail is read, and any value there
 * keeps the writes within the lane.
 */
#ifndef FBT_CORE_LANE_H
#define FBT_CORE_LANE_H

#include <fbtrace/field.h>
#include <fbtrace/ring.h>

#include "core/base.h"

/* The longest record of a site on the fast path: arguments, and the call site. */
#define FBT_EVENT_WORDS (1 + FBTRACE_MAX_ARGS + 1)

/* The most that one event can take: a gap, the time, the task, and itself. */
#define FBT_WORST_WORDS                                                               \
	(1 + FBT_WORDS(struct fbtrace_gap) + 2 + 1 + FBT_WORDS(struct fbtrace_task) + \
	 FBT_EVENT_WORDS)

/* How often a lap wakes the reader. */
#define FBT_WAKES_PER_LAP 4

/*
 * A flight recorder marks this many places in a lap where all state is said
 * again, and forgets up to the next mark. It leaves a quarter of the lane free
 * for what comes while the rest is held, and the last of that for an event that
 * asks for the next snapshot.
 */
#define FBT_MARKS_PER_LAP 16
#define FBT_MAX_MARKS (2 * FBT_MARKS_PER_LAP)

struct fbt_history {
	const unsigned long *holds; /* nothing is forgotten unless it is 0; NULL if not in flight */
	u64 tail;
	bool urgent; /* the caller sets this around such an event */
	unsigned int first, count;
	u64 marks[FBT_MAX_MARKS];
};

struct fbt_lane {
	u64 head;
	u64 limit; /* while the head is below it, an event needs no other check */
	u64 time; /* of the last record */
	unsigned long lap; /* the address of position 0, were the lane endless */
	struct fbtrace_lane_control *control;

	u64 bias; /* is added to the times given here, so that the fast path can give the TSC's */
	u64 *data;
	u64 words;
	u64 wake_at; /* or, in flight, where the next mark is due */
	struct fbtrace_gap gap;
	bool must_say_task; /* set here, after a gap or a mark; the caller clears it */
	struct fbt_history history;
};

/* What there is to write. With fields, it becomes a RICH or an OPEN record. */
struct fbt_record {
	u32 tag;
	u32 nr_values; /* to copy. The next record overwrites any that the tag does not count */
	const u64 *values;
	bool has_call_site;
	bool is_open;
	u32 call_site_at; /* among the values */
	const unsigned long *call_site;
	u32 field_words;
	const u64 *fields;
	const struct fbtrace_field *sample; /* if set, it is one more field */
};

void fbt_lane_init(struct fbt_lane *lane, struct fbtrace_lane_control *control, u64 *data,
		   u64 words);
/* Makes it a flight recorder's. */
void fbt_lane_fly(struct fbt_lane *lane, const unsigned long *holds);
void fbt_lane_set_bias(struct fbt_lane *lane, u64 bias);
void fbt_lane_lose(struct fbt_lane *lane, u64 now, u64 count);
bool fbt_lane_prepare_slowly(struct fbt_lane *lane, u64 now, u64 extra);
/* Returns true once each time that the reader has another share to take. */
bool fbt_lane_wake_due(struct fbt_lane *lane);
/* Hands over the gap that no record marks yet, and a flight recorder's window. */
void fbt_lane_publish(struct fbt_lane *lane);

static __always_inline u32 fbt_sample_words(const struct fbtrace_field *sample)
{
	return sample ? FBTRACE_FIELD_WORDS(sample->size) : 0;
}

static __always_inline u32 fbt_record_words(const struct fbt_record *record)
{
	return FBTRACE_TAG_WORDS(record->tag) + record->field_words +
	       fbt_sample_words(record->sample);
}

/* Is there room for FBT_EVENT_WORDS and @extra more at @now, with nothing to write first? */
static __always_inline bool fbt_lane_is_ready(const struct fbt_lane *lane, u64 now, u64 extra)
{
	return lane->head + extra < lane->limit && !((now - lane->time) >> 32);
}

/*
 * Writes what must come before an event at @now. On success there is room for
 * a task record and one of @words; on failure the lane is full.
 */
static __always_inline bool fbt_lane_prepare(struct fbt_lane *lane, u64 now, u64 words)
{
	return fbt_lane_is_ready(lane, now, FBT_WORST_WORDS + words) ||
	       fbt_lane_prepare_slowly(lane, now, words);
}

/* Every record but the assembly path's is made here. The lane is ready, or prepared. */
static __always_inline void fbt_lane_write(struct fbt_lane *lane, u64 now,
					   const struct fbt_record *record)
{
	struct fbtrace_record *header = (void *)(lane->lap + lane->head * sizeof(u64));
	u32 tag = record->tag, more = 0;
	u64 *data = header->data, head;

	if (record->field_words) {
		u64 *fields = data + FBT_WORDS(struct fbtrace_rich) + FBTRACE_TAG_WORDS(tag) - 1;

		more = fbt_record_words(record) - 1;
		*data++ = (u64)more << 32 | tag;
		tag = FBTRACE_TAG(record->is_open ? FBTRACE_REC_OPEN : FBTRACE_REC_RICH, 2);
		fbt_copy_words(fields, record->fields, record->field_words);
		if (record->sample)
			__builtin_memcpy(fields + record->field_words, record->sample,
					 fbt_sample_words(record->sample) * sizeof(u64));
	}
	fbt_copy_words(data, record->values, record->nr_values);
	if (record->has_call_site)
		data[record->call_site_at] = *record->call_site;
	WRITE_ONCE(header->tag, tag); /* or the compiler spends more on joining the two */
	header->delta = now - lane->time;
	lane->time = now;
	lane->head = head = lane->head + FBTRACE_TAG_WORDS(tag) + more;
	smp_store_release(&lane->control->head, head); /* B */
}

/* A record of that many words, with no fields. */
static __always_inline struct fbt_record fbt_record_of(u32 id, const void *data, u32 words)
{
	return (struct fbt_record){ .tag = FBTRACE_TAG(id, 1 + words),
				    .nr_values = words,
				    .values = data };
}

/* One that says how things stand, and so takes no time. */
static __always_inline void fbt_lane_say(struct fbt_lane *lane, enum fbtrace_record_id id,
					 const void *data, u32 words)
{
	const struct fbt_record record = fbt_record_of(id, data, words);

	fbt_lane_write(lane, lane->time, &record);
}

#endif
