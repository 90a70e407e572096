/* SPDX-License-Identifier: GPL-2.0 */
/* The reader's side of the rings. See <fbtrace/ring.h> for the barriers. */
#ifndef RECORD_RINGS_H
#define RECORD_RINGS_H

#include "trace/writer.h"

struct user_stacks;

struct ring {
	u32 cpu;
	struct fbtrace_ring_page *page;
	size_t size;
	u64 heads[FBTRACE_LANES], updates_head; /* at the last look */
};

struct rings {
	VEC(struct ring) list;
};

int rings_map(struct rings *rings, int device, u32 nr_cpus);
void rings_unmap(struct rings *rings);

/* Notes how far every lane has been written. Returns false if there is no new event. */
bool rings_look(struct rings *rings);
/* Writes what the last look found, straight from the rings, and gives the room back. */
int rings_drain(struct rings *rings, struct writer *writer);
int rings_drain_updates(struct rings *rings, struct user_stacks *stacks);
/* After the stop and the last drain: the losses that no record marks. */
void rings_write_last_gaps(const struct rings *rings, struct writer *writer);

#endif
