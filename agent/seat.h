/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * What the agent keeps of a thread, in its process's own memory.
 *
 * The GS base, which no C library uses, points to the thread's seat. A child inherits
 * it, so around each clone() the parent takes a seat of birth, from which each of the
 * two goes on to its own.
 */
#ifndef AGENT_SEAT_H
#define AGENT_SEAT_H

#include "agent/image.h"
#include "core/host.h"

#define AGENT_CACHE_SIZE 256

struct level {
	u64 busy; /* the stack pointer of whoever is in it, or 0 */
	u64 *head, *limit; /* below the limit there is room for any record of the fast path */
	struct agent_block *block;
	u64 cpu;
	bool has_gap;
	u64 leaving; /* the stack that a switch has begun on */
	struct call *calls; /* the innermost first */
	struct fbt_stock stock;
};

struct seat {
	struct agent_counts *counts;
	struct level levels[AGENT_LEVELS];
	enum {
		SEAT_THREAD,
		SEAT_BIRTH,
		SEAT_BARREN, /* of a birth for which there was no slot */
		SEAT_NOBODY
	} kind;
};

struct birth {
	struct seat seat;
	struct seat *parent;
	u64 site, sp, flags; /* of the system call */
};

/* Is followed by the scratch and a sample, if there are programs. */
struct workspace {
	struct fbt_machine machine;
	const struct regs *regs;
	u64 cached; /* the address of these bytes, plus one; or 0 */
	u8 cache[AGENT_CACHE_SIZE];
};

/* The tool gives a thread one that is all zeroes. Its workspaces follow. */
struct thread {
	struct seat seat;
	u64 secret __attribute__((aligned(AGENT_SECRET_OFFSET)));
	struct agent_slot *slot;
	u32 index, serial, own_tid, nr_blocks, nr_questions, generation;
	struct agent_span signal_stack;
	u64 fs_base; /* or 0 until it has one */
	bool has_contexts, is_muted;
	bool is_followed; /* into an exec */
	struct birth birth, barren; /* the first is its own; the second is for its children */
};

extern const struct agent_header image;
extern const struct seat nobody;
extern struct agent_process process;
extern struct fbt_cells call_cells;

static inline struct seat *current_seat(void)
{
	struct seat *seat;

	asm volatile("rdgsbase %0" : "=r"(seat));
	return seat;
}

static inline void take_seat(const struct seat *seat)
{
	asm volatile("wrgsbase %0" : : "r"(seat) : "memory");
}

static inline u64 read_ticks(void)
{
	return __builtin_ia32_rdtsc();
}

static inline u64 site_sp(const struct regs *regs)
{
	return (u64)(regs + 1) + AGENT_RED_ZONE;
}

static inline u64 site_address(const struct regs *regs)
{
	const u8 *end = regs->stub + AGENT_SITE_NOP_SIZE;
	s32 distance;

	__builtin_memcpy(&distance, end - sizeof(distance), sizeof(distance));
	return (u64)end + distance;
}

static inline u64 position_of(const struct thread *thread, u64 sp)
{
	return agent_position(thread->signal_stack, sp);
}

static inline void level_leave(struct level *level)
{
	smp_store_release(&level->busy, 0);
}

static inline void count_fault(enum fbtrace_fault fault)
{
	fbt_fetch_add(&image.shared->faults[fault], 1);
}

#endif
