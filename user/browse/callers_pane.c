// SPDX-License-Identifier: GPL-2.0
#include "browse/callers_pane.h"
#include "base/units.h"

#define CALLS_WIDTH 9
#define TIME_WIDTH 11

struct callers_pane {
	struct pane pane;
	struct caller_list list;
	u64 total;
};

static struct callers_pane *callers_pane_of(struct pane *pane)
{
	return (struct callers_pane *)pane;
}

static void add_columns(struct pane *pane, struct line *line)
{
	text_addf(&line->text, "%*s%*s%8s%*s  CALLER", CALLS_WIDTH, "CALLS", TIME_WIDTH, "TOTAL",
		  "SHARE", TIME_WIDTH, "MAX");
	line->margin = line->text.length;
}

static void add_row(struct pane *pane, u64 row, struct line *line)
{
	const struct callers_pane *own = callers_pane_of(pane);
	const struct caller *caller = own->list.all.items[row];
	struct text *text = &line->text;

	text_add_padded(text, caller_calls(caller), CALLS_WIDTH, ' ');
	if (caller->timed) {
		text_add_duration(text, caller->total, TIME_WIDTH);
		text_addf(text, "%7.1f%%",
			  100.0 * (double)caller->total / (double)(own->total ?: 1));
		text_add_duration(text, caller->max, TIME_WIDTH);
	} else {
		text_addf(text, "%*s%8s%*s", TIME_WIDTH, "-", "-", TIME_WIDTH, "-");
	}
	text_add(text, "  ");
	line->margin = text->length;
	text_add(text, caller->function ? caller->function->label : "[outermost]");
}

static void add_status(struct pane *pane, struct text *text)
{
	text_add(text, "Enter slowest call from this caller  c its callers  q back");
}

static struct subject subject(struct pane *pane)
{
	const struct caller *caller;

	if (!pane->nr_rows)
		return (struct subject){ NULL, NOWHERE };
	caller = callers_pane_of(pane)->list.all.items[pane->cursor];
	return (struct subject){ caller->function ? caller->function->label : NULL,
				 caller->slowest };
}

static void free_callers(struct pane *pane)
{
	free(callers_pane_of(pane)->list.all.items);
	free(pane);
}

static const struct pane_ops ops = {
	.add_row = add_row,
	.free = free_callers,
	.add_columns = add_columns,
	.add_status = add_status,
	.subject = subject,
};

struct pane *callers_pane(const struct callers *callers, const char *label)
{
	struct callers_pane *own = xzalloc(sizeof(*own));

	own->list = callers_of(callers, label);
	own->pane = (struct pane){ &ops, xasprintf("Callers of %s", label),
				   .nr_rows = own->list.all.count };
	vec_for_each(caller, &own->list.all)
		own->total += (*caller)->total;
	return &own->pane;
}
