/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From what a thread has recorded to what a trace says of its calls.
 *
 * No return address is ever replaced, so the stack pointer has to tell the rest: that
 * an exception or a longjmp has left a call, and which return ends a chain of tail calls.
 * Each context that swapcontext() makes has calls of its own, and is a task in the trace.
 */
#ifndef DRAIN_PAIRING_H
#define DRAIN_PAIRING_H

#include "agent/image.h"
#include "drain/lanes.h"
#include "drain/places.h"

struct open_call {
	u64 position;
	const struct agent_function *function;
	u32 entry_site; /* or 0 if the trace has no entry of it */
	u32 tail_site; /* by which it has left, to return when its target does; or 0 */
	u16 chain;
	bool awaits_target, has_called_part;
	bool is_folded; /* into its head, so that the trace has none of it */
};

struct context {
	u32 key;
	VEC(struct open_call) calls;
};

/* A thread, as far as its events go. */
struct strand {
	struct speaker speaker;
	struct context *context;
	struct map
		*parked; /* its process's other contexts, by the stack pointer that resumes each */
	struct agent_span signal_stack;
};

/* Set the first part and zero the rest. */
struct pairing {
	const struct agent_header *image;
	u32 site_base;
	bool kernel_tells_exits;
	struct lanes lanes;
	struct places places;
	struct clock to_trace; /* from the TSC; has no samples if the trace counts in that too */

	u64 nr_speakers;
	u32 nr_contexts;
};

struct raw_event {
	u64 time, sp;
	u32 cpu;
	u32 id;
	const u64 *values; /* may change under us, but not in number */
	u32 nr_values;
	const u64 *fields; /* these have been checked */
	u32 field_words;
};

static inline u64 pairing_time(struct pairing *pairing, u64 tsc)
{
	return pairing->to_trace.pairs.count ? clock_to_ns(&pairing->to_trace, tsc) : tsc;
}

void strand_begin(struct pairing *pairing, struct strand *strand, struct fbtrace_task task,
		  struct map *parked);
/* Has its task record written again. */
void strand_renew(struct pairing *pairing, struct strand *strand);
void strand_end(struct pairing *pairing, struct strand *strand, bool by_exec);
void contexts_end(struct pairing *pairing, struct strand *last, struct map *parked);

/* The site is one that has been described. */
void pairing_take_event(struct pairing *pairing, struct strand *strand,
			const struct raw_event *event);
void pairing_take_chain(struct pairing *pairing, struct strand *strand,
			const struct raw_event *event);
void pairing_take_landing(struct pairing *pairing, struct strand *strand,
			  const struct raw_event *event);
void pairing_take_switch(struct pairing *pairing, struct strand *strand,
			 const struct raw_event *event, bool comes_back);
void pairing_take_loss(struct pairing *pairing, struct strand *strand, u32 cpu,
		       struct fbtrace_gap gap);

#endif
