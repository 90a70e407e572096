/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The rows of the tree that folding leaves in sight.
 *
 * A row shows a node, or stands for the run that starts at one. Rows are numbered
 * from positions, so they sort as they are shown, and none is ever counted or listed.
 */
#ifndef BROWSE_OUTLINE_H
#define BROWSE_OUTLINE_H

#include "browse/index.h"

/* The user has opened or closed all that starts in this span. */
struct fold {
	u64 first, last;
	bool is_open;
};

/* The latest that has a position decides, and with none it is closed. */
struct folds {
	VEC(struct fold) list;
};

struct outline {
	struct index *index;
	struct folds calls; /* and headings */
	struct folds runs;
	bool ignores_runs;
};

enum row_state {
	ROW_FLAT, /* there is nothing in it */
	ROW_CLOSED,
	ROW_OPEN,
};

static inline u64 row_of(u64 position)
{
	return position * 2 + 1;
}

static inline u64 row_position(u64 row)
{
	return row / 2;
}

void outline_free(struct outline *outline);

/* NULL if the row shows a node. */
const struct run *outline_run(const struct outline *outline, u64 row);
enum row_state outline_state(const struct outline *outline, u64 row);
/* The position of the last node that belongs to the row. */
u64 outline_end(const struct outline *outline, u64 row);

/* These return NOWHERE if there is none. */
u64 outline_step(const struct outline *outline, u64 row, enum direction direction);
u64 outline_parent(const struct outline *outline, u64 row);
/* The row itself if it is in sight, and otherwise the one that hides it. */
u64 outline_visible(const struct outline *outline, u64 row);

void outline_set(struct outline *outline, u64 row, bool is_open);
/* The same for every call within it too. Runs within it are closed. */
void outline_set_deep(struct outline *outline, u64 row, bool is_open);
void outline_set_all(struct outline *outline, bool is_open);
/* Opens all that hides the row, and returns it; for the closing of a leaf, its opening. */
u64 outline_reveal(struct outline *outline, u64 row);

#endif
