/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Small blocks of one size, for what probe context remembers between events.
 *
 * Each writer has a stock. A cell may be taken from one stock and given back
 * to another, so a stock that piles up goes to the spares, which are only
 * ever added to or taken whole.
 */
#ifndef FBT_CORE_CELLS_H
#define FBT_CORE_CELLS_H

#include "core/pool.h"

#define FBT_CELL_SIZE 256
#define FBT_MAX_GIVEN 64

/* The start of every cell. Neither member is ever anything else, so any may be read at any time. */
struct fbt_cell {
	struct fbt_cell *next; /* in a stock, or in a chain */
	u64 stamp; /* odd while it is a frame that others may copy */
};

struct fbt_stock {
	struct fbt_cell *ready;
	struct fbt_cell *given, *first_given;
	unsigned int nr_given;
};

struct fbt_cells {
	struct fbt_pool *pool;
	struct fbt_cell *spares;
};

/* These two are the usual case of the next two. The stock has a given cell, or room for one. */
static inline struct fbt_cell *fbt_stock_pop(struct fbt_stock *stock)
{
	struct fbt_cell *cell = stock->given;

	stock->given = cell->next;
	stock->nr_given--;
	WRITE_ONCE(cell->next, NULL);
	return cell;
}

static inline void fbt_stock_push(struct fbt_stock *stock, struct fbt_cell *cell)
{
	WRITE_ONCE(cell->next, stock->given);
	stock->given = cell;
	if (!stock->nr_given++)
		stock->first_given = cell;
}

/* Returns NULL if there is none. Past the start, its bytes are as they were left. */
void *fbt_cell_take(struct fbt_cells *cells, struct fbt_stock *stock);
/* Gives back the cell and its chain. */
void fbt_cell_give(struct fbt_cells *cells, struct fbt_stock *stock, struct fbt_cell *cell);

/* Keeps words in a chain of more cells after @head. Returns false if there are too few. */
bool fbt_chain_write(struct fbt_cells *cells, struct fbt_stock *stock, struct fbt_cell *head,
		     const u64 *words, unsigned int count);
/* Reads what one write kept, and returns the head of the next. Safe on a chain that changes. */
const struct fbt_cell *fbt_chain_read(const struct fbt_cell *head, u64 *words, unsigned int count);

#endif
