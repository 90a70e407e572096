// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "core/cells.h"

#define CHAIN_WORDS ((FBT_CELL_SIZE - sizeof(struct fbt_cell)) / sizeof(u64))

struct chain_cell {
	struct fbt_cell cell;
	u64 words[CHAIN_WORDS];
};

static struct fbt_cell *carve(struct chain_cell *chunk)
{
	size_t i;

	for (i = 1; chunk && i < FBT_CHUNK_SIZE / FBT_CELL_SIZE; i++)
		WRITE_ONCE(chunk[i - 1].cell.next, &chunk[i].cell);
	return (struct fbt_cell *)chunk;
}

void *fbt_cell_take(struct fbt_cells *cells, struct fbt_stock *stock)
{
	struct fbt_cell *cell;

	if (stock->given)
		return fbt_stock_pop(stock);
	cell = stock->ready ?: xchg(&cells->spares, NULL);
	cell = cell ?: carve(fbt_pool_take(cells->pool));
	if (!cell)
		return NULL;
	stock->ready = cell->next;
	WRITE_ONCE(cell->next, NULL);
	return cell;
}

void fbt_cell_give(struct fbt_cells *cells, struct fbt_stock *stock, struct fbt_cell *cell)
{
	struct fbt_cell *next;

	for (; cell; cell = next) {
		next = cell->next;
		fbt_stock_push(stock, cell);
	}
	if (stock->nr_given <= FBT_MAX_GIVEN)
		return;
	next = READ_ONCE(cells->spares);
	do
		WRITE_ONCE(stock->first_given->next, next);
	while (!try_cmpxchg(&cells->spares, &next, stock->given));
	stock->given = NULL;
	stock->nr_given = 0;
}

bool fbt_chain_write(struct fbt_cells *cells, struct fbt_stock *stock, struct fbt_cell *head,
		     const u64 *words, unsigned int count)
{
	while (head->next)
		head = head->next;
	while (count) {
		struct chain_cell *more = fbt_cell_take(cells, stock);
		unsigned int i;

		if (!more)
			return false;
		for (i = 0; i < CHAIN_WORDS && count; i++, count--)
			more->words[i] = *words++;
		WRITE_ONCE(head->next, &more->cell);
		head = &more->cell;
	}
	return true;
}

const struct fbt_cell *fbt_chain_read(const struct fbt_cell *head, u64 *words, unsigned int count)
{
	while (count && head && (head = READ_ONCE(head->next))) {
		unsigned int i;

		for (i = 0; i < CHAIN_WORDS && count; i++, count--)
			*words++ = ((const struct chain_cell *)head)->words[i];
	}
	return head;
}
