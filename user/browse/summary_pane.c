// SPDX-License-Identifier: GPL-2.0
#include "browse/summary_pane.h"
#include "browse/display.h"
#include "view/figures.h"

#define NAME_WIDTH 32 /* that the figures leave for it */

struct summary_pane {
	struct pane pane;
	struct profile *profile;
	struct column columns[MEASURE_NAME];
	size_t nr_columns;
	size_t sort; /* a column, or one past them for the name */
	size_t first, end; /* of the columns in sight */
	bool must_show_sort;
};

static struct summary_pane *summary_of(struct pane *pane)
{
	return (struct summary_pane *)pane;
}

static const struct tally *selected(const struct summary_pane *summary)
{
	return summary->pane.nr_rows ? summary->profile->tallies.items[summary->pane.cursor] : NULL;
}

static void fit_columns(struct summary_pane *summary)
{
	size_t width = NAME_WIDTH;

	for (summary->end = summary->first; summary->end < summary->nr_columns; summary->end++) {
		width += summary->columns[summary->end].width + 1;
		if (width > (size_t)COLS && summary->end > summary->first)
			break;
	}
}

static void prepare(struct pane *pane)
{
	struct summary_pane *summary = summary_of(pane);
	bool follows = summary->must_show_sort && summary->sort < summary->nr_columns;

	if (follows && summary->first > summary->sort)
		summary->first = summary->sort;
	for (fit_columns(summary); follows && summary->end <= summary->sort; fit_columns(summary))
		summary->first++;
	summary->must_show_sort = false;

	/* The terminal may have grown. */
	while (summary->first && summary->end == summary->nr_columns) {
		summary->first--;
		fit_columns(summary);
		if (summary->end < summary->nr_columns) {
			summary->first++;
			summary->end = summary->nr_columns;
			break;
		}
	}
}

static void add_columns(struct pane *pane, struct line *line)
{
	struct summary_pane *summary = summary_of(pane);

	for (size_t i = summary->first; i < summary->end; i++)
		text_add_heading(&line->text, &summary->columns[i]);
	if (summary->first)
		line->text.data[0] = '<';
	text_add_char(&line->text, summary->end < summary->nr_columns ? '>' : ' ');
	line->margin = line->text.length;
	text_add(&line->text, "FUNCTION");
}

static void add_row(struct pane *pane, u64 row, struct line *line)
{
	struct summary_pane *summary = summary_of(pane);
	const struct tally *tally = summary->profile->tallies.items[row];

	for (size_t i = summary->first; i < summary->end; i++)
		text_add_figure(&line->text, &summary->columns[i], tally);
	text_add_char(&line->text, ' ');
	line->margin = line->text.length;
	text_add_tally_name(&line->text, tally);
}

static void add_status(struct pane *pane, struct text *text)
{
	if (pane->nr_rows)
		text_addf(text, "%llu/%llu  ", pane->cursor + 1, pane->nr_rows);
	text_add(text, pane->nr_rows ? "Enter slowest call  c callers  t tree  < > sort  / search" :
				       "No function was called; t shows the other events");
}

static void sort_by(struct summary_pane *summary, size_t column)
{
	enum measure measure = column < summary->nr_columns ? summary->columns[column].measure :
							      MEASURE_NAME;

	summary->sort = column;
	summary->must_show_sort = true;
	summary->pane.cursor = 0;
	profile_sort(summary->profile, measure);
	free(summary->pane.title);
	summary->pane.title = xasprintf(
		"Summary by %s",
		measure == MEASURE_NAME ? "name" : measure_name(summary->profile, measure));
}

/* The arrows go through the columns first, and then through long names. */
static bool take_key(struct pane *pane, int key)
{
	struct summary_pane *summary = summary_of(pane);
	size_t keys = summary->nr_columns + 1;

	if (key == '>' || key == '<')
		sort_by(summary, (summary->sort + (key == '>' ? 1 : keys - 1)) % keys);
	else if (key == KEY_RIGHT && summary->end < summary->nr_columns)
		summary->first++;
	else if (key == KEY_LEFT && summary->first && !pane->shift)
		summary->first--;
	else
		return false;
	return true;
}

static struct subject subject(struct pane *pane)
{
	const struct tally *tally = selected(summary_of(pane));

	return (struct subject){ tally ? tally->label : NULL, NOWHERE };
}

static void free_summary(struct pane *pane)
{
	struct summary_pane *summary = summary_of(pane);

	for (size_t i = 0; i < summary->nr_columns; i++)
		free(summary->columns[i].heading);
	free(summary);
}

static const struct pane_ops ops = {
	.add_row = add_row,
	.free = free_summary,
	.prepare = prepare,
	.add_columns = add_columns,
	.add_status = add_status,
	.take_key = take_key,
	.subject = subject,
};

struct pane *summary_pane(struct profile *profile, enum measure sort)
{
	struct summary_pane *summary = xzalloc(sizeof(*summary));
	size_t sorted = 0;

	summary->pane = (struct pane){ &ops, .nr_rows = profile->tallies.count };
	summary->profile = profile;
	for (enum measure measure = 0; measure < MEASURE_NAME; measure++) {
		if (!measure_name(profile, measure))
			continue;
		summary->columns[summary->nr_columns++] = column_new(profile, "", measure);
		sorted += measure < sort;
	}
	sort_by(summary, sorted);
	return &summary->pane;
}
