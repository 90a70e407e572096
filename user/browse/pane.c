// SPDX-License-Identifier: GPL-2.0
#include "browse/pane.h"
#include "browse/paint.h"

void pane_free(struct pane *pane)
{
	free(pane->title);
	text_free(&pane->message);
	pane->ops->free(pane);
}

static int first_line(const struct pane *pane)
{
	return pane->ops->add_columns ? 2 : 1;
}

static int height(const struct pane *pane)
{
	int lines = LINES - 1 - first_line(pane);

	return lines > 1 ? lines : 1;
}

static bool is_empty(const struct pane *pane)
{
	return !pane->ops->step && !pane->nr_rows;
}

static u64 step(struct pane *pane, u64 row, enum direction direction)
{
	if (pane->ops->step)
		return pane->ops->step(pane, row, direction);
	return row + direction < pane->nr_rows ? row + direction : NOWHERE;
}

/* Stops at either end. */
static u64 advance(struct pane *pane, u64 row, int count)
{
	for (int i = 0; i < abs(count); i++) {
		u64 next = step(pane, row, count < 0 ? BACKWARD : FORWARD);

		if (next == NOWHERE)
			break;
		row = next;
	}
	return row;
}

static u64 bottom(struct pane *pane)
{
	return advance(pane, pane->top, height(pane) - 1);
}

/* Scrolls as little as it takes to show the cursor, and to leave no space below the last row. */
static void settle(struct pane *pane)
{
	u64 last = bottom(pane);

	if (pane->has_no_cursor || pane->cursor < pane->top) {
		pane->top = pane->cursor;
		last = bottom(pane);
	}
	pane->top = advance(pane, pane->cursor > last ? pane->cursor : last, 1 - height(pane));
}

void pane_draw(struct pane *pane, const struct pattern *pattern)
{
	struct line line = {};
	u64 row;

	settle(pane);
	if (pane->ops->prepare)
		pane->ops->prepare(pane);
	if (pane->ops->add_columns) {
		pane->ops->add_columns(pane, &line);
		paint_line(1, &line, (struct brush){ A_BOLD, pane->shift });
	}
	pane->widest = 0;
	row = is_empty(pane) ? NOWHERE : pane->top;
	for (int i = 0; i < height(pane) && row != NOWHERE; i++, row = step(pane, row, FORWARD)) {
		bool is_selected = row == pane->cursor && !pane->has_no_cursor;
		struct brush brush = { is_selected ? A_REVERSE : A_NORMAL, pane->shift, pattern };
		size_t width;

		line_clear(&line);
		pane->ops->add_row(pane, row, &line);
		width = paint_line(first_line(pane) + i, &line, brush);
		if (pane->widest < width)
			pane->widest = width;
	}
	text_free(&line.text);
}

void pane_jump(struct pane *pane, u64 row)
{
	if (row < pane->top || row > bottom(pane))
		pane->top = advance(pane, row, -height(pane) / 2);
	pane->cursor = row;
}

static void move_cursor(struct pane *pane, int count)
{
	pane->cursor = advance(pane, pane->has_no_cursor ? pane->top : pane->cursor, count);
}

static void turn_page(struct pane *pane, int count)
{
	move_cursor(pane, count);
	pane->top = advance(pane, pane->top, count);
}

static void shift(struct pane *pane, enum direction direction)
{
	size_t columns = COLS / 4 + 1;

	if (direction == BACKWARD)
		pane->shift -= pane->shift < columns ? pane->shift : columns;
	else if (pane->shift + COLS < pane->widest)
		pane->shift += columns;
}

static bool take_motion(struct pane *pane, int key)
{
	switch (key) {
	case 'j':
	case CONTROL('N'):
	case CONTROL('E'):
	case KEY_DOWN:
		move_cursor(pane, 1);
		return true;
	case 'k':
	case 'y':
	case CONTROL('P'):
	case CONTROL('Y'):
	case KEY_UP:
		move_cursor(pane, -1);
		return true;
	case ' ':
	case 'f':
	case CONTROL('F'):
	case KEY_NPAGE:
		turn_page(pane, height(pane));
		return true;
	case 'b':
	case CONTROL('B'):
	case KEY_PPAGE:
		turn_page(pane, -height(pane));
		return true;
	case 'd':
	case CONTROL('D'):
		turn_page(pane, (height(pane) + 1) / 2);
		return true;
	case 'u':
	case CONTROL('U'):
		turn_page(pane, -(height(pane) + 1) / 2);
		return true;
	case 'g':
	case KEY_HOME:
		pane->cursor = pane->first;
		return true;
	case 'G':
	case KEY_END:
		pane->cursor = pane->ops->last ? pane->ops->last(pane) : pane->nr_rows - 1;
		return true;
	case KEY_LEFT:
	case KEY_RIGHT:
		shift(pane, key == KEY_LEFT ? BACKWARD : FORWARD);
		return true;
	default:
		return false;
	}
}

bool pane_take_key(struct pane *pane, int key)
{
	if (is_empty(pane))
		return false;
	return (pane->ops->take_key && pane->ops->take_key(pane, key)) || take_motion(pane, key);
}

static u64 search_rows(struct pane *pane, struct pattern *pattern, enum direction direction)
{
	struct line line = {};
	u64 row = pane->cursor;

	/* A list is short, and what is sought may be on either side. */
	for (u64 i = 0; i < pane->nr_rows; i++) {
		row = (row + pane->nr_rows + direction) % pane->nr_rows;
		line_clear(&line);
		pane->ops->add_row(pane, row, &line);
		if (pattern_matches(pattern, &line)) {
			text_free(&line.text);
			return row;
		}
	}
	text_free(&line.text);
	return NOWHERE;
}

void pane_search(struct pane *pane, struct pattern *pattern, enum direction direction)
{
	u64 row = (pane->ops->search ?: search_rows)(pane, pattern, direction);

	if (row != NOWHERE)
		pane_jump(pane, row);
	else if (!pane->message.length)
		text_add(&pane->message, "Pattern not found");
}
