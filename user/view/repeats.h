/* SPDX-License-Identifier: GPL-2.0 */
/* Finding what repeats among the lines of a tree, and cutting it out as it comes. */
#ifndef VIEW_REPEATS_H
#define VIEW_REPEATS_H

#include "trace/catalog.h"

/* A call with all that is in it, some other line, or a fold. */
struct item {
	u64 shape; /* the same for those that differ in nothing that matters */
	u64 time;
	u64 start; /* of its text, counted from the first byte that the thread ever had */
	const struct function *function; /* or NULL */
	u64 repeats; /* of a fold: how many more times the @period items before it came */
	u8 period;
	bool follows_pattern; /* of a fold: those are held back with it */
};

struct level {
	size_t first; /* among the items */
	u64 shape; /* of its entry, and of the items that have been let go */
	u64 start;
};

/* All zeroes is a new one. */
struct repeats {
	VEC(struct item) items; /* the latest of each level, outermost first */
	VEC(struct level) levels; /* one for each open call */
	u64 printed; /* text before this has gone, and cannot be cut */
};

static inline u64 shape_add(u64 shape, u64 word)
{
	const u64 odd = 0x9e3779b97f4a7c15ULL;

	shape = (shape + odd) * odd;
	shape = ((shape ^ shape >> 32) + word) * odd;
	return shape ^ shape >> 29;
}

void repeats_enter(struct repeats *repeats, u64 shape, u64 start);
/* Closes the innermost call. Returns an item with the shape of all that was in it, and its start. */
struct item repeats_leave(struct repeats *repeats);
/*
 * Adds an item whose text ends the lines. Returns a fold if there now is one at the end: then the
 * lines from its start on are to give way to its own. It lasts until the next call.
 */
const struct item *repeats_add(struct repeats *repeats, struct item item);
/* Has the last item come before, so that more of the same may follow? */
bool repeats_goes_on(const struct repeats *repeats);
void repeats_set_printed(struct repeats *repeats, u64 printed);
size_t repeats_size(const struct repeats *repeats);
void repeats_free(struct repeats *repeats);

#endif
