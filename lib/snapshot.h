/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What the rings hold at one moment, with each event given to its function. */
#ifndef LIB_SNAPSHOT_H
#define LIB_SNAPSHOT_H

#include "lib/ring.h"
#include "lib/symbols.h"

struct self_time {
	uint64_t ticks, ns;
};

struct saved_event {
	uint64_t ticks, value;
	uintptr_t function;
	const struct self_ring *ring;
	uint16_t cpu;
	uint16_t
		context; /* calls that do not nest, as those of coroutines, are in different ones */
	uint8_t kind;
};

/* Set the times and zero the rest. */
struct snapshot {
	struct self_time start, end;
	struct self_file *files;
	struct saved_event *events; /* by CPU, and then by time */
	size_t count;
	uintptr_t *functions; /* in order */
	size_t nr_functions;
};

/* Returns 0 or a negative errno. */
int fbtrace_snapshot_take(struct snapshot *snapshot);
size_t fbtrace_snapshot_index(const struct snapshot *snapshot, uintptr_t function);
void fbtrace_snapshot_free(struct snapshot *snapshot);

#endif
