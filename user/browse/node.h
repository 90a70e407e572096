/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A step, saved so that it can be shown later. Nodes never leave the process,
 * so they point into the trace's catalog.
 */
#ifndef BROWSE_NODE_H
#define BROWSE_NODE_H

#include "trace/step.h"

enum node_kind {
	NODE_OPENING, /* of a call; the next node that is no deeper is its closing */
	NODE_CLOSING,
	NODE_SINGLE, /* a lone entry, a lone return or an instant */

	/* These have no step, and their data is what is named. */
	NODE_HEADING, /* struct heading */
	NODE_PAUSE, /* struct pause */
	NODE_INTERRUPT, /* struct interrupt */
	NODE_LOSS, /* struct loss */
	NODE_OUTPUT, /* a string that is safe for a terminal */
};

/* Its data follows it. */
struct node {
	const struct site *site;
	u64 time; /* in a plain closing, the duration */
	u16 depth; /* a heading has 0, and an outermost call 1 */
	u16 cpu;
	u16 words; /* of data */
	u8 kind;
	bool is_plain : 1; /* its data is its event's values, as nothing more needs saying */
	bool failed : 1;
};

struct heading {
	struct fbtrace_task task;
	enum fbtrace_context context;
	bool of_losses; /* and so of no task */
};

struct interrupt {
	u64 position; /* of its first node */
	u64 context;
};

struct loss {
	u64 count, until, lane;
};

/* It points into itself and into its node. */
struct saved_step {
	struct step step;
	struct event event;
	struct costs costs;
};

static inline const void *node_data(const struct node *node)
{
	return node + 1;
}

static inline size_t node_size(const struct node *node)
{
	return sizeof(*node) + node->words * sizeof(u64);
}

static inline bool node_has_step(const struct node *node)
{
	return node->kind <= NODE_SINGLE;
}

static inline enum node_kind node_kind_of(const struct step *step)
{
	if (step->kind == STEP_ENTER)
		return NODE_OPENING;
	return step->kind == STEP_RETURN || step->kind == STEP_ABANDON ? NODE_CLOSING : NODE_SINGLE;
}

/* Both append a node and its data to @out. */
void node_save(struct text *out, struct node head, const void *data, size_t size);
const struct node *node_save_step(struct text *out, const struct step *step, unsigned int depth,
				  bool failed);

void node_load_step(const struct node *node, const struct trace *trace, struct saved_step *saved);

/* The errno that the tree shows as the step's result, or 0. */
int step_error(const struct step *step);

#endif
