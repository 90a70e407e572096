// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "core/lane.h"

void fbt_lane_init(struct fbt_lane *lane, struct fbtrace_lane_control *control, u64 *data,
		   u64 words)
{
	*lane = (struct fbt_lane){
		.control = control,
		.data = data,
		.words = words,
		.wake_at = words / FBT_WAKES_PER_LAP,
	};
	control->words = words;
}

void fbt_lane_fly(struct fbt_lane *lane, const unsigned long *holds)
{
	lane->history.holds = holds;
	lane->wake_at = 0;
}

void fbt_lane_set_bias(struct fbt_lane *lane, u64 bias)
{
	lane->time += lane->bias - bias;
	lane->bias = bias;
}

void fbt_lane_lose(struct fbt_lane *lane, u64 now, u64 count)
{
	if (!lane->gap.count)
		lane->gap.first = now + lane->bias;
	lane->gap.last = now + lane->bias;
	lane->gap.count += count;
	lane->limit = 0;
}

/* Returns the tail that this record must respect. */
static u64 forget(struct fbt_lane *lane, u64 needed)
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

static void mark(struct fbt_lane *lane)
{
	struct fbt_history *history = &lane->history;

	history->marks[(history->first + history->count++) % FBT_MAX_MARKS] = lane->head;
	lane->wake_at = lane->head + lane->words / FBT_MARKS_PER_LAP;
	lane->must_say_task = true;
}

/* Finds that many words of unbroken room, and works out the next limit. */
static bool make_room(struct fbt_lane *lane, u64 needed)
{
	u64 tail = lane->history.holds ? forget(lane, needed) :
					 smp_load_acquire(&lane->control->tail); /* A */
	u64 used = lane->head - tail;
	u64 offset = lane->head & (lane->words - 1);
	u64 to_end = lane->words - offset;
	u64 pad = to_end < needed ? to_end : 0;
	u64 room;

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
		smp_store_release(&lane->control->head, lane->head); /* B */
	}
	if (used + needed > lane->words)
		return false;
	lane->lap = (unsigned long)&lane->data[offset] - lane->head * sizeof(u64);

	room = lane->words - used < to_end ? lane->words - used : to_end;
	lane->limit = lane->head + room - FBT_EVENT_WORDS;
	if (lane->limit > lane->wake_at)
		lane->limit = lane->wake_at;
	if (lane->history.urgent)
		lane->limit = 0;
	return true;
}

bool fbt_lane_prepare_slowly(struct fbt_lane *lane, u64 now, u64 extra)
{
	bool marks;

	if (!make_room(lane, FBT_WORST_WORDS + extra))
		return false;
	marks = lane->history.holds && lane->head >= lane->wake_at;
	if (marks)
		mark(lane);
	if (lane->gap.count) {
		fbt_lane_say(lane, FBTRACE_REC_LOST, &lane->gap, FBT_WORDS(lane->gap));
		lane->gap.count = 0;
		/* A reader takes the task record as its cue to distrust open calls. */
		lane->must_say_task = true;
	}
	if (marks || (now - lane->time) >> 32) {
		lane->time = now;
		now += lane->bias;
		fbt_lane_say(lane, FBTRACE_REC_TIME, &now, 1);
	}
	return true;
}

bool fbt_lane_wake_due(struct fbt_lane *lane)
{
	if (lane->head < lane->wake_at || lane->history.holds)
		return false;
	lane->wake_at = lane->head + lane->words / FBT_WAKES_PER_LAP;
	return true;
}

void fbt_lane_publish(struct fbt_lane *lane)
{
	lane->control->unmarked = lane->gap;
	lane->control->window_start = lane->history.tail;
	lane->control->window_end = lane->head;
}
