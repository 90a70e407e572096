// SPDX-License-Identifier: GPL-2.0
#include "browse/outline.h"

static bool folds_are_open(const struct folds *folds, u64 position)
{
	for (size_t i = folds->list.count; i--;) {
		const struct fold *fold = &folds->list.items[i];

		if (position >= fold->first && position <= fold->last)
			return fold->is_open;
	}
	return false;
}

static void folds_set(struct folds *folds, u64 first, u64 last, bool is_open)
{
	size_t kept = 0;

	vec_for_each(fold, &folds->list) {
		if (fold->first < first || fold->last > last)
			folds->list.items[kept++] = *fold;
	}
	folds->list.count = kept;
	*vec_add(&folds->list) = (struct fold){ first, last, is_open };
}

void outline_free(struct outline *outline)
{
	free(outline->calls.list.items);
	free(outline->runs.list.items);
}

static const struct node *node_at(const struct outline *outline, u64 position)
{
	return store_node(outline->index->store, position);
}

static const struct run *run_around(const struct outline *outline, u64 position)
{
	if (outline->ignores_runs)
		return NULL;
	return runs_find(&outline->index->runs, position, node_at(outline, position)->depth);
}

static bool is_run_row(u64 row)
{
	return row != row_of(row_position(row));
}

static u64 row_of_run(const struct run *run)
{
	return row_of(run->first) - 1;
}

const struct run *outline_run(const struct outline *outline, u64 row)
{
	return is_run_row(row) ? run_around(outline, row_position(row)) : NULL;
}

enum row_state outline_state(const struct outline *outline, u64 row)
{
	u64 position = row_position(row);
	enum node_kind kind = node_at(outline, position)->kind;

	if (is_run_row(row))
		return folds_are_open(&outline->runs, position) ? ROW_OPEN : ROW_CLOSED;
	if (kind != NODE_HEADING &&
	    (kind != NODE_OPENING || node_at(outline, position + 1)->kind == NODE_CLOSING))
		return ROW_FLAT;
	return folds_are_open(&outline->calls, position) ? ROW_OPEN : ROW_CLOSED;
}

u64 outline_end(const struct outline *outline, u64 row)
{
	const struct run *run = outline_run(outline, row);
	u64 position = row_position(row);

	if (run)
		return run->last;
	if (node_at(outline, position)->kind == NODE_CLOSING)
		return position;
	return store_other_end(outline->index->store, position);
}

/* The first row of what starts at @position. */
static u64 first_row_at(const struct outline *outline, u64 position)
{
	const struct run *run = run_around(outline, position);

	return run && run->first == position ? row_of_run(run) : row_of(position);
}

static u64 next_row(const struct outline *outline, u64 row)
{
	bool is_open = outline_state(outline, row) == ROW_OPEN;
	u64 position = is_open ? row_position(row) : outline_end(outline, row);

	if (is_open && is_run_row(row))
		return row_of(position);
	position = store_step(outline->index->store, position, FORWARD);
	return position == NOWHERE ? NOWHERE : first_row_at(outline, position);
}

/* The closing of a call has a row only while that is open. */
static u64 own_row(const struct outline *outline, u64 position)
{
	u64 opening;

	if (node_at(outline, position)->kind != NODE_CLOSING)
		return row_of(position);
	opening = row_of(store_other_end(outline->index->store, position));
	return outline_state(outline, opening) == ROW_OPEN ? row_of(position) : opening;
}

static u64 previous_row(const struct outline *outline, u64 row)
{
	u64 position = row_position(row);
	const struct run *run;

	if (row != first_row_at(outline, position))
		return row - 1;
	position = store_step(outline->index->store, position, BACKWARD);
	if (position == NOWHERE)
		return NOWHERE;
	if (!folds_are_open(&outline->calls, heading_of(position)))
		return row_of(heading_of(position));
	run = run_around(outline, position);
	if (run && !folds_are_open(&outline->runs, run->first))
		return row_of_run(run);
	return own_row(outline, position);
}

u64 outline_step(const struct outline *outline, u64 row, enum direction direction)
{
	return (direction == FORWARD ? next_row : previous_row)(outline, row);
}

u64 outline_parent(const struct outline *outline, u64 row)
{
	struct store *store = outline->index->store;
	u64 position = row_position(row);
	const struct run *run;

	if (position == heading_of(position))
		return NOWHERE;
	if (node_at(outline, position)->kind == NODE_CLOSING)
		return row_of(store_other_end(store, position));
	run = is_run_row(row) ? NULL : run_around(outline, position);
	return run ? row_of_run(run) : row_of(store_parent(store, position));
}

u64 outline_visible(const struct outline *outline, u64 row)
{
	if (!outline_run(outline, row))
		row = row_of(row_position(row));
	for (u64 outer = row; (outer = outline_parent(outline, outer)) != NOWHERE;) {
		if (outline_state(outline, outer) != ROW_OPEN)
			row = outer;
	}
	return row;
}

void outline_set(struct outline *outline, u64 row, bool is_open)
{
	folds_set(is_run_row(row) ? &outline->runs : &outline->calls, row_position(row),
		  row_position(row), is_open);
}

void outline_set_deep(struct outline *outline, u64 row, bool is_open)
{
	u64 first = row_position(row), last = outline_end(outline, row);

	folds_set(&outline->calls, first, last, is_open);
	folds_set(&outline->runs, first + 1, last, false);
	outline_set(outline, row, is_open);
}

void outline_set_all(struct outline *outline, bool is_open)
{
	folds_set(&outline->calls, 0, NOWHERE, is_open);
	folds_set(&outline->runs, 0, NOWHERE, false);
}

u64 outline_reveal(struct outline *outline, u64 row)
{
	for (u64 outer = row; (outer = outline_parent(outline, outer)) != NOWHERE;) {
		if (outline_state(outline, outer) == ROW_CLOSED)
			outline_set(outline, outer, true);
	}
	return outline_visible(outline, row);
}
