/* SPDX-License-Identifier: GPL-2.0 */
/* The events of processes, put into a lane for each CPU as the kernel's are. */
#ifndef DRAIN_LANES_H
#define DRAIN_LANES_H

#include "trace/writer.h"

struct segment {
	u64 *words;
	size_t count;
	u64 first_time;
};

struct user_lane {
	u64 *start, *at, *limit;
	u64 time;
	u64 speaker; /* whose task record was the last; 0 to have it said again */
	u64 first_time;

	/* In flight. */
	VEC(struct segment) kept;
	size_t kept_words;
	bool has_forgotten;
};

/* Set the first two and zero the rest. */
struct lanes {
	struct writer *writer;
	size_t kept_size; /* of each lane, in a flight recorder; or 0 */
	VEC(struct user_lane) by_cpu;
};

/* Who an event is from. The id changes whenever the task record does. */
struct speaker {
	struct fbtrace_task task;
	u64 id;
	u64 time; /* of its last event */
	u32 cpu;
};

struct user_lane *lanes_prepare(struct lanes *lanes, struct speaker *speaker, u32 cpu, u64 *time);

/* Returns the room for a record's data, which may be as long as any can be. Time never goes back. */
static inline u64 *lanes_add(struct lanes *lanes, struct speaker *speaker, u32 cpu, u64 time,
			     u32 tag, size_t more_words)
{
	struct user_lane *lane =
		cpu == speaker->cpu && cpu < lanes->by_cpu.count ? &lanes->by_cpu.items[cpu] : NULL;
	struct fbtrace_record *record;

	if (!lane || lane->speaker != speaker->id || lane->at >= lane->limit ||
	    (time - lane->time) >> 32)
		lane = lanes_prepare(lanes, speaker, cpu, &time);
	record = (struct fbtrace_record *)lane->at;
	*record = (struct fbtrace_record){ tag, time - lane->time };
	lane->time = speaker->time = time;
	lane->at += FBTRACE_TAG_WORDS(tag) + more_words;
	return record->data;
}

/* Writes what has been added, unless it is in flight. */
void lanes_flush(struct lanes *lanes);
/* Writes all that a flight recorder has. */
void lanes_write_kept(struct lanes *lanes);
void lanes_free(struct lanes *lanes);

#endif
