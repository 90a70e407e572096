/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The latest events of each thread, for <fbtrace/self.h>. */
#ifndef LIB_RING_H
#define LIB_RING_H

#include <stdbool.h>
#include <stdint.h>

enum self_kind {
	SELF_ENTRY,
	SELF_RETURN,
	SELF_TAIL,
	SELF_UNWOUND, /* is worked out when saving */
};

#define SELF_ADDRESS_BITS 48
#define SELF_ADDRESS_MASK ((1ULL << SELF_ADDRESS_BITS) - 1)
#define SELF_KIND_SHIFT 60

struct self_event {
	uint64_t ticks, value;
	uint64_t place; /* an address in the function, and above that the CPU and the kind */
	uint64_t sp; /* and above that the lap of the ring, plus one. It is written last */
};

struct self_ring {
	struct self_ring *next;
	int pid, tid;
	char name[16];
	uint64_t first, head; /* count events; those before the first were another thread's */
	struct self_event events[];
};

extern bool fbtrace_is_on __attribute__((visibility("hidden")));
extern unsigned int fbtrace_ring_bits; /* a ring has 2 to this power of events */
extern struct self_ring *fbtrace_rings;

void fbtrace_record(uintptr_t addr, uintptr_t sp, uint64_t value, enum self_kind kind);
/* For the child of a fork. */
void fbtrace_leave_ring(void);

static inline uint64_t self_lap(uint64_t index)
{
	return ((index >> fbtrace_ring_bits) + 1) << SELF_ADDRESS_BITS;
}

#endif
