// SPDX-License-Identifier: GPL-2.0
#include "browse/tree_pane.h"
#include "base/units.h"
#include "browse/outline.h"
#include "browse/paint.h"
#include "browse/wording.h"

#define DURATION_WIDTH 12
#define LOOK_INTERVAL (50 * NSEC_PER_MSEC) /* at the keyboard, in a search */
#define NODES_BETWEEN_CLOCKS 16

struct tree_pane {
	struct pane pane;
	struct index *index;
	struct outline outline;
	unsigned int outdent; /* levels that are not indented, so that deep calls fit */
	u64 next_look;
};

static struct tree_pane *tree_of(struct pane *pane)
{
	return (struct tree_pane *)pane;
}

static const struct node *node_of(const struct tree_pane *tree, u64 row)
{
	return store_node(tree->index->store, row_position(row));
}

static void add_duration(struct tree_pane *tree, u64 row, struct text *text)
{
	const struct node *end = node_of(tree, row_of(outline_end(&tree->outline, row)));
	const struct run *run = outline_run(&tree->outline, row);
	struct saved_step saved = {};

	if (run)
		saved.step = (struct step){ .timed = run->timed, .duration = run->time };
	else if (node_has_step(end))
		node_load_step(end, tree->index->trace, &saved);
	if (saved.step.timed || saved.step.so_far)
		text_add_duration(text, saved.step.timed ? saved.step.duration : saved.step.so_far,
				  DURATION_WIDTH);
	else
		text_add_spaces(text, DURATION_WIDTH);
}

static void add_row(struct pane *pane, u64 row, struct line *line)
{
	static const char *const bars[] = {
		[ROW_FLAT] = "| ", [ROW_CLOSED] = "+ ", [ROW_OPEN] = "- "
	};
	struct tree_pane *tree = tree_of(pane);
	enum row_state state = outline_state(&tree->outline, row);
	const struct run *run = outline_run(&tree->outline, row);
	unsigned int depth = node_of(tree, row)->depth;

	if (depth) {
		add_duration(tree, row, &line->text);
		text_add_char(&line->text, depth > tree->outdent ? ' ' : '<');
	}
	text_add(&line->text, bars[state]);
	line->margin = line->text.length;
	if (depth > tree->outdent)
		text_add_spaces(&line->text, 2 * (size_t)(depth - 1 - tree->outdent));
	if (run)
		line_add_run(line, tree->index, run);
	else
		line_add_node(line, tree->index, row_position(row), state == ROW_CLOSED);
}

/* Moves in strides, so that the rows do not jitter as the cursor goes through them. */
static void prepare(struct pane *pane)
{
	struct tree_pane *tree = tree_of(pane);
	unsigned int depth = node_of(tree, pane->cursor)->depth, levels = COLS / 6 + 2;

	if (depth <= tree->outdent + 1 || depth > tree->outdent + levels)
		tree->outdent = depth > levels ? depth - levels / 2 - 1 : 0;
}

static void add_status(struct pane *pane, struct text *text)
{
	struct tree_pane *tree = tree_of(pane);
	u64 position = row_position(pane->cursor);
	unsigned int depth = node_of(tree, pane->cursor)->depth;

	text_add_whereabouts(text, tree->index, position);
	if (depth)
		text_addf(text, ", depth %u", depth - 1);
	text_addf(text, "  %u%%", store_percent(tree->index->store, position));
}

static u64 step(struct pane *pane, u64 row, enum direction direction)
{
	return outline_step(&tree_of(pane)->outline, row, direction);
}

static u64 last(struct pane *pane)
{
	struct tree_pane *tree = tree_of(pane);

	return outline_visible(&tree->outline, row_of(store_last(tree->index->store)));
}

/* After any change to the folds. */
static void keep_in_sight(struct tree_pane *tree)
{
	tree->pane.top = outline_visible(&tree->outline, tree->pane.top);
	tree->pane.cursor = outline_visible(&tree->outline, tree->pane.cursor);
}

void tree_pane_show(struct pane *pane, u64 position)
{
	pane_jump(pane, outline_reveal(&tree_of(pane)->outline, row_of(position)));
}

static bool goes_on_searching(struct tree_pane *tree, u64 position)
{
	struct line line = {};

	if (monotonic_ns() < tree->next_look)
		return true;
	tree->next_look = monotonic_ns() + LOOK_INTERVAL;
	text_addf(&line.text, "Searching: at %u%%; Esc stops",
		  store_percent(tree->index->store, position));
	paint_line(LINES - 1, &line, (struct brush){ A_BOLD });
	text_free(&line.text);
	if (!display_is_interrupted())
		return true;
	text_add(&tree->pane.message, "Search stopped");
	return false;
}

/* It has no line of its own. */
static bool closes_leaf(struct store *store, u64 position)
{
	return store_node(store, position)->kind == NODE_CLOSING &&
	       store_node(store, position - 1)->kind == NODE_OPENING;
}

/* Goes through every line, as if all were open. */
static u64 search(struct pane *pane, struct pattern *pattern, enum direction direction)
{
	struct tree_pane *tree = tree_of(pane);
	struct store *store = tree->index->store;
	u64 position = row_position(pane->cursor), row = NOWHERE, count = 0;
	struct line line = {};

	tree->next_look = monotonic_ns() + LOOK_INTERVAL;
	/* A run's row comes before its first call. */
	if (direction == FORWARD && outline_run(&tree->outline, pane->cursor))
		position--;
	while (row == NOWHERE && (position = store_step(store, position, direction)) != NOWHERE) {
		if (!(++count % NODES_BETWEEN_CLOCKS) && !goes_on_searching(tree, position))
			break;
		if (closes_leaf(store, position))
			continue;
		line_clear(&line);
		line_add_node(&line, tree->index, position, false);
		if (pattern_matches(pattern, &line))
			row = outline_reveal(&tree->outline, row_of(position));
	}
	text_free(&line.text);
	return row;
}

static bool is_folded_failure(const struct tree_pane *tree, u64 row)
{
	const struct run *run = outline_run(&tree->outline, row);

	return run && run->error && outline_state(&tree->outline, row) == ROW_CLOSED;
}

/* A loop that fails every time is one stop, and not thousands. */
void tree_pane_show_failure(struct pane *pane, enum direction direction)
{
	struct tree_pane *tree = tree_of(pane);
	u64 position = row_position(pane->cursor), row;

	if (direction == FORWARD && (is_folded_failure(tree, pane->cursor) ||
				     outline_state(&tree->outline, pane->cursor) == ROW_FLAT))
		position = outline_end(&tree->outline, pane->cursor);
	position = store_next_failure(tree->index->store, position, direction);
	if (position == NOWHERE) {
		text_addf(&pane->message, "No failed call %s here",
			  direction == FORWARD ? "after" : "before");
		return;
	}
	row = row_of(position);
	for (u64 outer = row; outer != NOWHERE; outer = outline_parent(&tree->outline, outer)) {
		if (is_folded_failure(tree, outer))
			row = outer;
	}
	pane_jump(pane, outline_reveal(&tree->outline, row));
}

static void go_to_parent(struct tree_pane *tree)
{
	u64 parent = outline_parent(&tree->outline, tree->pane.cursor);

	if (parent != NOWHERE)
		pane_jump(&tree->pane, parent);
}

static void go_to_other_end(struct tree_pane *tree)
{
	u64 row = tree->pane.cursor;

	if (outline_state(&tree->outline, row) != ROW_OPEN) {
		if (node_of(tree, row)->kind == NODE_CLOSING)
			go_to_parent(tree);
		return;
	}
	row = row_of(outline_end(&tree->outline, row));
	pane_jump(&tree->pane, outline_visible(&tree->outline, row));
}

static void toggle(struct tree_pane *tree, void (*set)(struct outline *, u64, bool))
{
	enum row_state state;

	if (node_of(tree, tree->pane.cursor)->kind == NODE_CLOSING)
		go_to_parent(tree);
	state = outline_state(&tree->outline, tree->pane.cursor);
	if (state != ROW_FLAT)
		set(&tree->outline, tree->pane.cursor, state == ROW_CLOSED);
}

static void close_nearest(struct tree_pane *tree)
{
	if (outline_state(&tree->outline, tree->pane.cursor) != ROW_OPEN)
		go_to_parent(tree);
	outline_set(&tree->outline, tree->pane.cursor, false);
}

static bool take_key(struct pane *pane, int key)
{
	struct tree_pane *tree = tree_of(pane);
	const struct node *node = node_of(tree, pane->cursor);
	const struct interrupt *interrupt = node_data(node);

	if (key == '\r' && node->kind == NODE_INTERRUPT)
		tree_pane_show(pane, interrupt->position);
	else if (key == '\r' || key == '+')
		toggle(tree, outline_set);
	else if (key == 'e')
		toggle(tree, outline_set_deep);
	else if (key == '-')
		close_nearest(tree);
	else if (key == 'E' || key == 'C')
		outline_set_all(&tree->outline, key == 'E');
	else if (key == 'z')
		tree->outline.ignores_runs ^= true;
	else if (key == 'p')
		go_to_parent(tree);
	else if (key == '%')
		go_to_other_end(tree);
	else
		return false;
	keep_in_sight(tree);
	return true;
}

/* A line that is no call's, such as a pause, belongs to the call around it. */
static struct subject subject(struct pane *pane)
{
	struct store *store = tree_of(pane)->index->store;
	u64 position = row_position(pane->cursor);
	const struct node *node = store_node(store, position);

	if (node->kind == NODE_CLOSING)
		position = store_other_end(store, position);
	else if (node->depth && !node->site)
		position = store_parent(store, position);
	node = store_node(store, position);
	if (!node->site)
		return (struct subject){ NULL, NOWHERE };
	return (struct subject){ node->site->function->label, position };
}

static void free_tree(struct pane *pane)
{
	outline_free(&tree_of(pane)->outline);
	free(pane);
}

static const struct pane_ops ops = {
	.add_row = add_row,
	.free = free_tree,
	.prepare = prepare,
	.add_status = add_status,
	.step = step,
	.last = last,
	.search = search,
	.take_key = take_key,
	.subject = subject,
};

struct pane *tree_pane(struct index *index)
{
	struct tree_pane *tree = xzalloc(sizeof(*tree));
	u64 first = row_of(0);

	tree->pane = (struct pane){ &ops, xstrdup("Tree"), first, .top = first, .cursor = first };
	tree->index = tree->outline.index = index;
	if (!heading_of(store_last(index->store)))
		outline_set(&tree->outline, first, true);
	return &tree->pane;
}
