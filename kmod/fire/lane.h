/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The writer of one lane of a ring. See <fbtrace/ring.h> for the barriers.
 *
 * The caller makes sure that nothing else enters the lane: interrupts are off,
 * and an NMI, which may land anywhere here, has a lane of its own. All state
 * is private; of the shared memory only the tail is read, and any value there
 * keeps the writes within the lane.
 *
 * This also compiles on the host, given bool, smp_load_acquire and smp_store_release.
 */
#ifndef FBT_FIRE_LANE_H
#define FBT_FIRE_LANE_H

#include <fbtrace/ring.h>

#define FBT_WORDS(type) (sizeof(type) / sizeof(__u64))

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
	__u64 tail;
	bool urgent; /* the caller sets this around such an event */
	unsigned int first, count;
	__u64 marks[FBT_MAX_MARKS];
};

struct fbt_lane {
	__u64 head;
	__u64 limit; /* while the head is below it, an event needs no other check */
	__u64 time; /* of the last record */
	unsigned long lap; /* the address of position 0, were the lane endless */
	struct fbtrace_lane_control *control;

	__u64 bias; /* is added to the times given here, so that the fast path can give the TSC's */
	__u64 *data;
	__u64 words;
	__u64 wake_at; /* or, in flight, where the next mark is due */
	struct fbtrace_gap gap;
	bool must_say_task; /* set here, after a gap or a mark; the caller clears it */
	struct fbt_history history;
};

static inline void fbt_lane_init(struct fbt_lane *lane, struct fbtrace_lane_control *control,
				 __u64 *data, __u64 words)
{
	*lane = (struct fbt_lane){
		.control = control,
		.data = data,
		.words = words,
		.wake_at = words / FBT_WAKES_PER_LAP,
	};
	control->words = words;
}

static inline void fbt_lane_fly(struct fbt_lane *lane, const unsigned long *holds)
{
	lane->history.holds = holds;
	lane->wake_at = 0;
}

static __always_inline struct fbtrace_record *fbt_lane_next(const struct fbt_lane *lane)
{
	return (struct fbtrace_record *)(lane->lap + lane->head * sizeof(__u64));
}

/* Is there room for an event at @now, with nothing to write before it? */
static __always_inline bool fbt_lane_is_ready(const struct fbt_lane *lane, __u64 now)
{
	return lane->head < lane->limit && !((now - lane->time) >> 32);
}

/* Appends a record, whose data the caller fills in before the commit. */
static __always_inline struct fbtrace_record *fbt_lane_begin(struct fbt_lane *lane, __u32 tag,
							     __u64 now)
{
	struct fbtrace_record *record = fbt_lane_next(lane);
	__u32 delta = now - lane->time;

	lane->time = now;
	lane->head += FBTRACE_TAG_WORDS(tag);
	record->delta = delta;
	record->tag = tag;
	return record;
}

static __always_inline void fbt_lane_commit(struct fbt_lane *lane)
{
	smp_store_release(&lane->control->head, lane->head); /* B */
}

/* The first @copy words of its data are at @data, and any others in place already. */
static __always_inline void fbt_lane_put(struct fbt_lane *lane, __u32 tag, __u64 now,
					 const void *data, unsigned int copy)
{
	__builtin_memcpy(fbt_lane_begin(lane, tag, now)->data, data, copy * sizeof(__u64));
	fbt_lane_commit(lane);
}

static __always_inline void fbt_lane_put_control(struct fbt_lane *lane, enum fbtrace_record_id id,
						 const void *data, unsigned int words)
{
	fbt_lane_put(lane, FBTRACE_TAG(id, 1 + words), lane->time, data, words);
}

/* Publishes a record whose @words, after a struct fbtrace_rich, are in place already. */
static inline void fbt_lane_put_rich(struct fbt_lane *lane, enum fbtrace_record_id id, __u32 tag,
				     __u64 now, __u32 words)
{
	fbt_lane_begin(lane, FBTRACE_TAG(id, 2), now)->data[0] = (__u64)words << 32 | tag;
	lane->head += words;
	fbt_lane_commit(lane);
}

static inline void fbt_lane_set_bias(struct fbt_lane *lane, __u64 bias)
{
	lane->time += lane->bias - bias;
	lane->bias = bias;
}

static inline void fbt_lane_lose(struct fbt_lane *lane, __u64 now, __u64 count)
{
	if (!lane->gap.count)
		lane->gap.first = now + lane->bias;
	lane->gap.last = now + lane->bias;
	lane->gap.count += count;
	lane->limit = 0;
}

/* Returns the tail that this record must respect. */
static inline __u64 fbt_lane_forget(struct fbt_lane *lane, __u64 needed)
{
	struct fbt_history *history = &lane->history;

	/* The pad before a record is shorter than the record. */
	while (history->tail != lane->head &&
	       lane->head + 2 * needed - history->tail > lane->words - lane->words / 4 &&
	       !smp_load_acquire(history->holds)) {
		if (history->count) {
			history->first = (history->first + 1) % FBT_MAX_MARKS;
			history->count--;
		}
		history->tail = history->count ? history->marks[history->first] : lane->head;
		if (!history->count)
			lane->wake_at = lane->head;
	}
	return history->tail - (history->urgent ? 0 : lane->words / FBT_MARKS_PER_LAP);
}

static inline void fbt_lane_mark(struct fbt_lane *lane)
{
	struct fbt_history *history = &lane->history;

	history->marks[(history->first + history->count++) % FBT_MAX_MARKS] = lane->head;
	lane->wake_at = lane->head + lane->words / FBT_MARKS_PER_LAP;
	lane->must_say_task = true;
}

/* Finds that many words of unbroken room, and works out the next limit. */
static inline bool fbt_lane_make_room(struct fbt_lane *lane, __u64 needed)
{
	__u64 tail = lane->history.holds ? fbt_lane_forget(lane, needed) :
					   smp_load_acquire(&lane->control->tail); /* A */
	__u64 used = lane->head - tail;
	__u64 offset = lane->head & (lane->words - 1);
	__u64 to_end = lane->words - offset;
	__u64 pad = to_end < needed ? to_end : 0;
	__u64 room;

	/* A record of over half the lane may fit only once the pad itself has been read. */
	if (used > lane->words - pad ||
	    (pad + needed <= lane->words && used + pad + needed > lane->words))
		return false;
	if (pad) {
		lane->data[offset] = FBTRACE_TAG(FBTRACE_REC_PAD, 0);
		lane->head += pad;
		used += pad;
		offset = 0;
		to_end = lane->words;
		fbt_lane_commit(lane);
	}
	if (used + needed > lane->words)
		return false;
	lane->lap = (unsigned long)&lane->data[offset] - lane->head * sizeof(__u64);

	room = lane->words - used < to_end ? lane->words - used : to_end;
	lane->limit = lane->head + room - FBT_EVENT_WORDS;
	if (lane->limit > lane->wake_at)
		lane->limit = lane->wake_at;
	if (lane->history.urgent)
		lane->limit = 0;
	return true;
}

/*
 * Does the rare work before an event at @now. On success there is room for the
 * event, @extra words more and a task record; on failure the lane is full.
 */
static inline bool fbt_lane_prepare(struct fbt_lane *lane, __u64 now, __u64 extra)
{
	bool marks;

	if (!fbt_lane_make_room(lane, FBT_WORST_WORDS + extra))
		return false;
	marks = lane->history.holds && lane->head >= lane->wake_at;
	if (marks)
		fbt_lane_mark(lane);
	if (lane->gap.count) {
		fbt_lane_put_control(lane, FBTRACE_REC_LOST, &lane->gap, FBT_WORDS(lane->gap));
		lane->gap.count = 0;
		/* A reader takes the task record as its cue to distrust open calls. */
		lane->must_say_task = true;
	}
	if (marks || (now - lane->time) >> 32) {
		lane->time = now;
		now += lane->bias;
		fbt_lane_put_control(lane, FBTRACE_REC_TIME, &now, 1);
	}
	return true;
}

/* Returns true once each time that the reader has another share to take. */
static inline bool fbt_lane_wake_due(struct fbt_lane *lane)
{
	if (lane->head < lane->wake_at || lane->history.holds)
		return false;
	lane->wake_at = lane->head + lane->words / FBT_WAKES_PER_LAP;
	return true;
}

/* Hands over the gap that no record marks yet, and a flight recorder's window. */
static inline void fbt_lane_publish(struct fbt_lane *lane)
{
	lane->control->unmarked = lane->gap;
	lane->control->window_start = lane->history.tail;
	lane->control->window_end = lane->head;
}

#endif
