// SPDX-License-Identifier: GPL-2.0
#include "fire/cells.h"

#define MAX_GIVEN 64

struct chain_cell {
	struct fbt_cell cell;
	u64 words[(FBT_CELL_SIZE - sizeof(struct fbt_cell)) / sizeof(u64)];
};

#define CHAIN_WORDS (sizeof_field(struct chain_cell, words) / sizeof(u64))

static struct fbt_cell *next_of(const struct fbt_cell *cell)
{
	static_assert(!offsetof(struct fbt_cell, link));
	return (struct fbt_cell *)READ_ONCE(cell->link.next);
}

static struct llist_node *carve(void *chunk)
{
	size_t at;

	for (at = FBT_CELL_SIZE; chunk && at < FBT_CHUNK_SIZE; at += FBT_CELL_SIZE)
		((struct llist_node *)(chunk + at - FBT_CELL_SIZE))->next = chunk + at;
	return chunk;
}

void *fbt_cell_take(struct fbt_cells *cells, struct fbt_stock *stock)
{
	struct llist_node *cell = stock->given;

	if (cell) {
		stock->given = cell->next;
		stock->nr_given--;
	} else {
		cell = stock->ready ?: llist_del_all(&cells->spares);
		cell = cell ?: carve(fbt_pool_take(cells->pool));
		if (!cell)
			return NULL;
		stock->ready = cell->next;
	}
	WRITE_ONCE(cell->next, NULL);
	return cell;
}

void fbt_cell_give(struct fbt_cells *cells, struct fbt_stock *stock, struct fbt_cell *cell)
{
	struct fbt_cell *next;

	for (; cell; cell = next) {
		next = next_of(cell);
		WRITE_ONCE(cell->link.next, stock->given);
		stock->given = &cell->link;
		if (!stock->nr_given++)
			stock->first_given = stock->given;
	}
	if (stock->nr_given > MAX_GIVEN) {
		llist_add_batch(stock->given, stock->first_given, &cells->spares);
		stock->given = NULL;
		stock->nr_given = 0;
	}
}

bool fbt_chain_write(struct fbt_cells *cells, struct fbt_stock *stock, struct fbt_cell *head,
		     const u64 *words, unsigned int count)
{
	while (next_of(head))
		head = next_of(head);
	while (count) {
		struct chain_cell *more = fbt_cell_take(cells, stock);
		unsigned int i;

		if (!more)
			return false;
		for (i = 0; i < CHAIN_WORDS && count; i++, count--)
			more->words[i] = *words++;
		WRITE_ONCE(head->link.next, &more->cell.link);
		head = &more->cell;
	}
	return true;
}

const struct fbt_cell *fbt_chain_read(const struct fbt_cell *head, u64 *words, unsigned int count)
{
	while (count && head && (head = next_of(head))) {
		unsigned int i;

		for (i = 0; i < CHAIN_WORDS && count; i++, count--)
			*words++ = ((const struct chain_cell *)head)->words[i];
	}
	return head;
}
