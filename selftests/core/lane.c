// SPDX-License-Identifier: GPL-2.0
#include <sched.h>

#include "core/lane.h"
#include "host.h"

#define WORDS 512
#define LAPS 100

static struct ring {
	struct fbt_lane lane;
	struct fbtrace_lane_control control;
	u64 data[WORDS];
	u64 written, read, lost;
} rings[WRITERS];

static void write_laps(unsigned int writer)
{
	struct ring *ring = &rings[writer];

	while (ring->lane.head < (u64)LAPS * WORDS) {
		const u64 values[FBT_EVENT_WORDS] = { ring->written, ~ring->written, writer };
		const struct fbt_record record =
			fbt_record_of(FBTRACE_FIRST_SITE, values, 1 + ring->written++ % 3);

		if (fbt_lane_prepare(&ring->lane, ring->written, fbt_record_words(&record))) {
			fbt_lane_write(&ring->lane, ring->written, &record);
		} else {
			fbt_lane_lose(&ring->lane, ring->written, 1);
			sched_yield();
		}
	}
}

static void check_record(struct ring *ring, const struct fbtrace_record *record)
{
	u64 number = ring->read + ring->lost;

	if (FBTRACE_TAG_ID(record->tag) == FBTRACE_REC_LOST) {
		ring->lost += record->data[0];
		return;
	}
	CHECK_EQUAL(record->tag, FBTRACE_TAG(FBTRACE_FIRST_SITE, 2 + number % 3));
	CHECK_EQUAL(record->data[0], number);
	CHECK(!(number % 3) || record->data[1] == ~number);
	ring->read++;
}

static void read_all(void)
{
	for (struct ring *ring = rings; ring < rings + WRITERS; ring++) {
		u64 head = smp_load_acquire(&ring->control.head), tail = ring->control.tail;

		while (tail != head) {
			const struct fbtrace_record *record = (void *)&ring->data[tail % WORDS];

			if (record->tag)
				check_record(ring, record);
			tail += record->tag ? FBTRACE_TAG_WORDS(record->tag) : WORDS - tail % WORDS;
		}
		smp_store_release(&ring->control.tail, tail);
	}
}

TEST(every_event_is_read_or_counted)
{
	for (struct ring *ring = rings; ring < rings + WRITERS; ring++)
		fbt_lane_init(&ring->lane, &ring->control, ring->data, WORDS);
	run_together(0, write_laps, read_all);
	read_all();
	for (struct ring *ring = rings; ring < rings + WRITERS; ring++) {
		CHECK(ring->read > (u64)LAPS * WORDS / 5);
		CHECK_EQUAL(ring->read + ring->lost + ring->lane.gap.count, ring->written);
	}
}
