// SPDX-License-Identifier: GPL-2.0
#include "drain/lanes.h"

#define SEGMENT_WORDS (256U << 10)
/* A flight recorder forgets this share of a lane at a time. */
#define SEGMENTS_KEPT 16
#define WORST_WORDS (2 + 1 + WORDS_OF(struct fbtrace_task) + 2 + MAX_RICH_WORDS)

static size_t segment_words(const struct lanes *lanes)
{
	size_t share = lanes->kept_size / sizeof(u64) / SEGMENTS_KEPT;

	return share && share < SEGMENT_WORDS ? share : SEGMENT_WORDS;
}

static void keep_segment(const struct lanes *lanes, struct user_lane *lane)
{
	*vec_add(&lane->kept) =
		(struct segment){ lane->start, lane->at - lane->start, lane->first_time };
	lane->kept_words += lane->at - lane->start;
	lane->start = NULL;
	while (lane->kept.count > 1 && lane->kept_words * sizeof(u64) > lanes->kept_size) {
		lane->kept_words -= lane->kept.items->count;
		free(lane->start);
		lane->start = lane->kept.items->words;
		memmove(lane->kept.items, lane->kept.items + 1,
			--lane->kept.count * sizeof(struct segment));
		lane->has_forgotten = true;
	}
}

static void end_segment(struct lanes *lanes, struct user_lane *lane)
{
	if (lanes->kept_size)
		keep_segment(lanes, lane);
	else
		writer_all_records(lanes->writer, lane - lanes->by_cpu.items, LANE_USER,
				   lane->start, lane->at - lane->start);
	lane->at = lane->limit = lane->start;
}

static void say(struct user_lane *lane, enum fbtrace_record_id id, const void *data, size_t words)
{
	*lane->at = FBTRACE_TAG(id, 1 + words);
	memcpy(lane->at + 1, data, words * sizeof(u64));
	lane->at += 1 + words;
}

/* A thread that was preempted while it wrote comes late. Its event is put where the lane has got to. */
struct user_lane *lanes_prepare(struct lanes *lanes, struct speaker *speaker, u32 cpu, u64 *time)
{
	u64 earliest = speaker->time + (cpu != speaker->cpu);
	struct user_lane *lane;

	while (lanes->by_cpu.count <= cpu)
		*vec_add(&lanes->by_cpu) = (struct user_lane){};
	lane = &lanes->by_cpu.items[cpu];
	earliest = lane->time > earliest ? lane->time : earliest;
	*time = *time > earliest ? *time : earliest;
	if (lane->at >= lane->limit && lane->at != lane->start)
		end_segment(lanes, lane);
	if (lane->at == lane->start) {
		lane->at = lane->start =
			lane->start ?:
				      xrealloc(NULL, segment_words(lanes) + WORST_WORDS, sizeof(u64));
		lane->limit = lane->start + segment_words(lanes);
		lane->first_time = *time;
		/* Any segment may be the first that a snapshot has. */
		lane->speaker = lanes->kept_size ? 0 : lane->speaker;
	}
	if (lane->at == lane->start || (*time - lane->time) >> 32) {
		lane->time = *time;
		say(lane, FBTRACE_REC_TIME, time, 1);
	}
	if (lane->speaker != speaker->id || cpu != speaker->cpu)
		say(lane, FBTRACE_REC_TASK, &speaker->task, WORDS_OF(speaker->task));
	lane->speaker = speaker->id;
	speaker->cpu = cpu;
	return lane;
}

void lanes_flush(struct lanes *lanes)
{
	vec_for_each(lane, &lanes->by_cpu) {
		if (!lanes->kept_size && lane->at != lane->start)
			end_segment(lanes, lane);
	}
}

void lanes_write_kept(struct lanes *lanes)
{
	vec_for_each(lane, &lanes->by_cpu) {
		u32 cpu = lane - lanes->by_cpu.items;

		if (lane->has_forgotten)
			writer_records(lanes->writer, cpu, LANE_USER,
				       (u64[]){ FBTRACE_TAG(FBTRACE_REC_OVERWRITTEN, 2),
						lane->kept.items->first_time },
				       2);
		vec_for_each(segment, &lane->kept)
			writer_all_records(lanes->writer, cpu, LANE_USER, segment->words,
					   segment->count);
		writer_all_records(lanes->writer, cpu, LANE_USER, lane->start,
				   lane->at - lane->start);
	}
}

void lanes_free(struct lanes *lanes)
{
	vec_for_each(lane, &lanes->by_cpu) {
		vec_for_each(segment, &lane->kept)
			free(segment->words);
		free(lane->kept.items);
		free(lane->start);
	}
	free(lanes->by_cpu.items);
}
