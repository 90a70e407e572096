// SPDX-License-Identifier: GPL-2.0
#include "browse/text_pane.h"

struct text_pane {
	struct pane pane;
	VEC(char *) lines;
};

static void add_row(struct pane *pane, u64 row, struct line *line)
{
	text_add(&line->text, ((struct text_pane *)pane)->lines.items[row]);
}

static void add_status(struct pane *pane, struct text *text)
{
	text_add(text, "Space next page  q back");
}

static void free_text(struct pane *pane)
{
	struct text_pane *own = (struct text_pane *)pane;

	vec_free_all(&own->lines);
	free(own);
}

static const struct pane_ops ops = {
	.add_row = add_row,
	.free = free_text,
	.add_status = add_status,
};

struct pane *text_pane(const char *title, const char *text)
{
	struct text_pane *own = xzalloc(sizeof(*own));

	while (*text) {
		size_t length = strcspn(text, "\n");

		*vec_add(&own->lines) = xstrndup(text, length);
		text += length + (text[length] != '\0');
	}
	own->pane = (struct pane){ &ops, xstrdup(title), .nr_rows = own->lines.count,
				   .has_no_cursor = true };
	return &own->pane;
}
