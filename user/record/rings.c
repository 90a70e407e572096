// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "record/rings.h"
#include "record/user_stacks.h"

static void *map_cpu(int device, u32 cpu, size_t size)
{
	return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, device,
		    (off_t)(cpu * FBTRACE_RING_STRIDE));
}

int rings_map(struct rings *rings, int device, u32 nr_cpus)
{
	for (u32 cpu = 0; cpu < nr_cpus; cpu++) {
		struct ring ring = { .cpu = cpu, .page = map_cpu(device, cpu, sizeof(*ring.page)) };

		if (ring.page == MAP_FAILED && errno == ENXIO)
			continue;
		if (ring.page != MAP_FAILED) {
			const struct fbtrace_lane_control *last = &ring.page->updates;

			ring.size = last->offset + last->words * sizeof(u64);
			munmap(ring.page, sizeof(*ring.page));
			ring.page = map_cpu(device, cpu, ring.size);
		}
		if (ring.page == MAP_FAILED)
			return fail("cannot map the ring of CPU %u: %s", cpu, strerror(errno));
		*vec_add(&rings->list) = ring;
	}
	return 0;
}

void rings_unmap(struct rings *rings)
{
	vec_for_each(ring, &rings->list)
		munmap(ring->page, ring->size);
	free(rings->list.items);
	*rings = (struct rings){};
}

bool rings_look(struct rings *rings)
{
	bool any = false;

	vec_for_each(ring, &rings->list) {
		for (int lane = 0; lane < FBTRACE_LANES; lane++) {
			struct fbtrace_lane_control *control = &ring->page->lanes[lane];

			ring->heads[lane] =
				__atomic_load_n(&control->head, __ATOMIC_ACQUIRE); /* C */
			any |= ring->heads[lane] != control->tail;
		}
		ring->updates_head = __atomic_load_n(&ring->page->updates.head, __ATOMIC_ACQUIRE);
	}
	return any;
}

/* The records of a lane that lie in a row. */
struct stretch {
	const u64 *words;
	size_t count;
};

/* Passes a pad, if that comes next. */
static struct stretch next_stretch(const struct ring *ring, struct fbtrace_lane_control *control,
				   u64 head)
{
	u64 tail = control->tail, offset = tail & (control->words - 1);
	const u64 *words = (const u64 *)((const u8 *)ring->page + control->offset) + offset;
	u64 unread = head - tail, to_end = control->words - offset;

	if (unread < to_end ||
	    ((const struct fbtrace_record *)words)->tag != FBTRACE_TAG(FBTRACE_REC_PAD, 0))
		return (struct stretch){ words, unread < to_end ? unread : to_end };
	__atomic_store_n(&control->tail, tail + to_end, __ATOMIC_RELEASE); /* D */
	return next_stretch(ring, control, head);
}

static int give_back(const struct ring *ring, struct fbtrace_lane_control *control, size_t words)
{
	if (!words)
		return fail("the ring of CPU %u holds a malformed record", ring->cpu);
	__atomic_store_n(&control->tail, control->tail + words, __ATOMIC_RELEASE); /* D */
	return 0;
}

/* Returns 1 if it wrote a chunk, and 0 if the lane is drained. */
static int drain_step(struct ring *ring, enum fbtrace_lane lane, struct writer *writer)
{
	struct fbtrace_lane_control *control = &ring->page->lanes[lane];
	struct stretch stretch = next_stretch(ring, control, ring->heads[lane]);

	if (!stretch.count)
		return 0;
	if (give_back(ring, control,
		      writer_records(writer, ring->cpu, lane, stretch.words, stretch.count)))
		return -1;
	return writer->failed ? -1 : 1;
}

int rings_drain_updates(struct rings *rings, struct user_stacks *stacks)
{
	vec_for_each(ring, &rings->list) {
		struct fbtrace_lane_control *control = &ring->page->updates;
		struct lane_state unread = {};
		struct stretch stretch;

		while ((stretch = next_stretch(ring, control, ring->updates_head)).count) {
			const struct fbtrace_record *record = (const void *)stretch.words;
			size_t length = ring_advance(&unread, record, stretch.count);

			if (length && record_is_rich(record))
				user_stacks_update(stacks, rich_fields(record));
			if (give_back(ring, control, length))
				return -1;
		}
	}
	return 0;
}

int rings_drain(struct rings *rings, struct writer *writer)
{
	/* A chunk from each in turn, so that no ring fills while another is emptied. */
	for (bool more = true; more;) {
		more = false;
		vec_for_each(ring, &rings->list) {
			for (int lane = 0; lane < FBTRACE_LANES; lane++) {
				int result = drain_step(ring, lane, writer);

				if (result < 0)
					return -1;
				more |= result;
			}
		}
	}
	return 0;
}

void rings_write_last_gaps(const struct rings *rings, struct writer *writer)
{
	vec_for_each(ring, &rings->list) {
		for (int lane = 0; lane < FBTRACE_LANES; lane++) {
			const struct fbtrace_gap *gap = &ring->page->lanes[lane].unmarked;

			if (gap->count)
				writer_gap(writer, ring->cpu, lane, gap);
		}
	}
}
