/* SPDX-License-Identifier: GPL-2.0 */
/* A function with branch probes as basic blocks, and how often each of them ran. */
#ifndef VIEW_BLOCKS_H
#define VIEW_BLOCKS_H

#include "trace/file.h"
#include "view/disassembly.h"

/* Of a count that was not made, and that does not follow from those that were. */
#define UNKNOWN_COUNT (~0ULL)

struct instruction {
	s32 offset;
	struct code code;
	const struct branch *branch; /* if it is a site */
	struct block *block; /* NULL for padding */
	bool starts_part, is_target;
};

struct way {
	struct block *to; /* NULL if there is no such way within the function */
	u64 count;
};

enum {
	WAY_TAKEN,
	WAY_ONWARD,
	WAYS
};

struct block {
	struct instruction *first, *last;
	bool is_cold;
	u64 runs;
	struct way ways[WAYS];

	/* While the counts are worked out. */
	size_t ways_in, unsettled;
	u64 inflow;
};

struct flow {
	struct trace *trace;
	const struct branch_probe *probe;
	VEC(struct instruction) instructions;
	struct map by_offset;
	struct block *blocks;
	size_t nr_blocks;
};

#define flow_for_each_block(each, flow) \
	for (struct block *each = (flow)->blocks; each < (flow)->blocks + (flow)->nr_blocks; each++)

struct flow flow_build(struct trace *trace, const struct branch_probe *probe);
void flow_free(struct flow *flow);
/* NULL if no instruction starts there. */
struct instruction *flow_find(const struct flow *flow, s64 offset);
/* What a site leads to, if that is in the function. */
struct instruction *flow_target(const struct flow *flow, const struct branch *branch);

struct instruction *flow_indirect_target(const struct flow *flow, const struct branch *branch,
					 const struct branch_target *target);

/* "f+0x1a", "kfree" or an address, not yet escaped. The site must have a target. */
void text_add_destination(struct text *text, const struct flow *flow, const struct branch *branch);
/* With any target by name. It is safe for a terminal. */
void text_add_instruction(struct text *text, const struct flow *flow,
			  const struct instruction *instruction);

static inline bool branch_is_counted(const struct branch_probe *probe, const struct branch *branch)
{
	return branch && branch->engine && probe->has_counts;
}

#endif
