/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A pane is one screen: a title, rows with a cursor among them, and a status line.
 * What its rows are is left to its kind; they need only have numbers that ascend.
 */
#ifndef BROWSE_PANE_H
#define BROWSE_PANE_H

#include "browse/pattern.h"
#include "browse/store.h"

struct pane;

/* What the cursor is on. */
struct subject {
	const char *label; /* of a function, or NULL */
	u64 position; /* of a call that stands for the row, or NOWHERE */
};

/* Only the first two are needed. Without @step and @last, the rows are 0 to nr_rows - 1. */
struct pane_ops {
	void (*add_row)(struct pane *pane, u64 row, struct line *line);
	void (*free)(struct pane *pane);

	void (*prepare)(struct pane *pane); /* for drawing */
	void (*add_columns)(struct pane *pane, struct line *line);
	void (*add_status)(struct pane *pane, struct text *text);
	u64 (*step)(struct pane *pane, u64 row, enum direction direction);
	u64 (*last)(struct pane *pane);
	/* Returns the row, having brought it into sight, or NOWHERE. */
	u64 (*search)(struct pane *pane, struct pattern *pattern, enum direction direction);
	/* Returns false for a key that is not its own. */
	bool (*take_key)(struct pane *pane, int key);
	struct subject (*subject)(struct pane *pane);
};

struct pane {
	const struct pane_ops *ops;
	char *title;
	u64 first, nr_rows;
	u64 top, cursor;
	bool has_no_cursor; /* so keys scroll it, as in a pager */
	size_t shift, widest; /* in columns */
	struct text message; /* shown in place of the status, until the next key */
};

void pane_free(struct pane *pane);

/* Draws all but the first and the last line of the screen. */
void pane_draw(struct pane *pane, const struct pattern *pattern);
/* Puts the cursor there, and in the middle of the screen if it was out of sight. */
void pane_jump(struct pane *pane, u64 row);
/* Takes its kind's keys, and those that move. Returns false for any other. */
bool pane_take_key(struct pane *pane, int key);
void pane_search(struct pane *pane, struct pattern *pattern, enum direction direction);

#endif
