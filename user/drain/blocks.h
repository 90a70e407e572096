/* SPDX-License-Identifier: GPL-2.0 */
/* Reading the blocks that threads have written, all in one order of time. */
#ifndef DRAIN_BLOCKS_H
#define DRAIN_BLOCKS_H

#include "drain/threads.h"

/* Set the first and zero the rest. */
struct blocks {
	struct user_threads *threads;
	u32 nr_sites; /* that the trace has been told of. The caller keeps it up */
	u64 nr_damaged; /* blocks that made no sense */

	struct block_reader **by_index;
	VEC(struct block_reader *) all, heap;
	u64 now;
	u64 seen_at; /* no record up to the heads is later */
	u64 *scratch;
};

/* Notes how far each has been written, by about @now. Returns false if there is nothing to read. */
bool blocks_look(struct blocks *blocks, u64 now);
/* Takes the records up to that time. */
void blocks_read(struct blocks *blocks, u64 until);
/* After the last read. A record from the future has hidden those behind it, which is damage. */
void blocks_check_rest(struct blocks *blocks);
/* Gives back those that are done with. */
void blocks_release(struct blocks *blocks);
/* Does half of the pool wait to be read? */
bool blocks_run_short(const struct blocks *blocks);
void blocks_free(struct blocks *blocks);

#endif
