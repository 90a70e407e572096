/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All the nodes of a trace, in a temporary file.
 *
 * A strand is what one thread did in one context: a heading, and then its nodes
 * in order. It is cut into pages, which are compressed and never change. Memory
 * has only a few words for each page, among them its least depth. That is enough
 * to find a call's other end or its caller without reading the pages between, so
 * nodes need no links.
 *
 * A position is a strand's number and a node's number in it, so positions sort
 * as the tree is shown.
 */
#ifndef BROWSE_STORE_H
#define BROWSE_STORE_H

#include "browse/node.h"

#define NOWHERE (~0ULL)
#define STRAND_SHIFT 39

enum direction {
	BACKWARD = -1,
	FORWARD = 1,
};

/* The end of a strand that is still being written. */
struct draft {
	struct text nodes; /* append one, and then call store_commit() */
	u64 next; /* position */
	u32 count, failures;
	u16 least_depth;
};

static inline u64 heading_of(u64 position)
{
	return position >> STRAND_SHIFT << STRAND_SHIFT;
}

/* Returns NULL on failure. */
struct store *store_open(void);
void store_close(struct store *store);

void store_begin_strand(struct store *store, struct draft *draft);
/* Returns the node's position. */
u64 store_commit(struct store *store, struct draft *draft, const struct node *head);
/* Writes what the draft holds, and frees that. The strand may go on. */
void store_flush(struct store *store, struct draft *draft);
/* There is no point in going on. */
bool store_has_failed(const struct store *store);
/* Comes between writing and reading, and says why it has failed if it has. */
int store_finish(struct store *store);

/* The node lasts until a hundred other pages have been read. Exits if the file is unreadable. */
const struct node *store_node(struct store *store, u64 position);
/* These return NOWHERE if there is none. */
u64 store_last(const struct store *store);
u64 store_step(const struct store *store, u64 position, enum direction direction);
u64 store_next_failure(struct store *store, u64 position, enum direction direction);

/* Of a heading, its strand's last node. Of a node that has no other end, itself. */
u64 store_other_end(struct store *store, u64 position);
/* The opening or the heading around a node that is no heading. */
u64 store_parent(struct store *store, u64 position);
u64 store_count_failures(const struct store *store, u64 heading);
/* How far into all the nodes it is. */
unsigned int store_percent(const struct store *store, u64 position);

#endif
