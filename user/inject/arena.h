/* SPDX-License-Identifier: GPL-2.0 */
/* The tool's side of the memory that it shares with the agent: see agent/image.h. */
#ifndef INJECT_ARENA_H
#define INJECT_ARENA_H

#include <x86intrin.h>

#include "agent/image.h"
#include "base/map.h"

#define ARENA_NAME "fbtrace-agent"
/* A tool undoes what another has left behind only if they agree on this. */
#define ARENA_VERSION "agent 1"

/* In a trace, the sites of processes come after any of the kernel's, and their branches last. */
#define USER_SITE_BASE (1U << 23)
#define USER_BRANCH_BASE (USER_SITE_BASE + AGENT_MAX_SITES)

struct arena_options {
	u64 blocks_size, variables_size, table_size; /* 0 for the default */
	u64 slower_than;
	u32 max_depth, string_size;
	bool has_programs, has_roots, tells_kernel, has_variables, aggregates, mutes_children;
	bool counts_branches;
	bool (*is_taken)(void *data, u64 start, u64 end); /* in a process to attach to; or NULL */
	void *data;
};

struct arena {
	struct agent_header *image;
	struct agent_shared *shared;
	int image_fd, shared_fd;
	u64 canary;
	struct fbt_pool cell_pool; /* for each process to start with */
	u8 *row_chunks[2];
	u32 nr_row_chunks;
	u32 nr_warm_blocks;

	/* What has been added to the image. Once it is full, additions give a stand-in. */
	u8 *next;
	u32 nr_sites, nr_branches;
	bool is_full;
	struct map interned;

	struct fbtrace_time first_reading;
};

int arena_open(struct arena *arena, const struct arena_options *options);
void arena_close(struct arena *arena);
/* Has memory found for blocks before any thread needs them. Returns false if there are enough. */
bool arena_warm_blocks(struct arena *arena);

/* These return the copy. @bytes may be NULL for zeroes. The second keeps equal ones once. */
void *arena_add(struct arena *arena, const void *bytes, size_t size);
const void *arena_intern(struct arena *arena, const void *bytes, size_t size);
/* Returns its id. */
u32 arena_add_site(struct arena *arena, const struct agent_site *site);
void arena_compile(struct arena *arena, struct agent_program *program);
void arena_trampolines(const struct arena *arena, u64 addrs[AGENT_TRAMPOLINES]);

static inline u64 arena_base(const struct arena *arena)
{
	return (u64)arena->image;
}

static inline u64 arena_process(const struct arena *arena)
{
	return arena_base(arena) + AGENT_IMAGE_SIZE;
}

static inline u64 arena_thread(const struct arena *arena, u32 slot)
{
	return (u64)arena->image->threads + slot * arena->image->bytes_per_thread;
}

/* One moment, by the TSC and by CLOCK_MONOTONIC. */
struct fbtrace_time read_both_clocks(void);
/* Keeps the agent's idea of the time close to the truth. Call it a few times a second. */
void arena_set_clock(struct arena *arena);

#endif
