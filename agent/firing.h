/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* One event, on its way from the registers through its program to a record. */
#ifndef AGENT_FIRING_H
#define AGENT_FIRING_H

#include "agent/calls.h"
#include "agent/write.h"

struct fbt_firing {
	const struct visit *visit;
	const struct agent_site *site;
	const struct agent_program *program;
	struct call *call; /* or NULL */
	bool is_new_call;
	bool has_values; /* a call that ends at a jump has none */
	u64 values[FBTRACE_MAX_ARG_WORDS];
	struct fbtrace_field *sample;
};

static inline bool firing_is_return(const struct fbt_firing *firing)
{
	return firing->site->kind != AGENT_ENTRY && firing->site->kind != AGENT_POINT;
}

static inline u8 *firing_scratch(const struct fbt_firing *firing)
{
	return (u8 *)(firing->visit->workspace + 1);
}

static inline struct fbtrace_field *firing_sample_room(const struct fbt_firing *firing)
{
	return (struct fbtrace_field *)(firing_scratch(firing) + FBTRACE_SCRATCH_SIZE);
}

static inline const struct agent_clock *current_clock(void)
{
	return &image.clocks[smp_load_acquire(&image.clock_index)];
}

/* Fills in the values. */
void firing_gather(struct fbt_firing *firing);
/* Does the call open the graph? */
bool firing_passes_root(struct fbt_firing *firing);
/* Runs any program, and writes what is to be written. */
void firing_deliver(struct fbt_firing *firing);

#endif
