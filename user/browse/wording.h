/* SPDX-License-Identifier: GPL-2.0 */
/* What the rows of the tree say, in the words of report --tree. */
#ifndef BROWSE_WORDING_H
#define BROWSE_WORDING_H

#include "browse/line.h"
#include "browse/index.h"

/* An opening that @is_closed, or that has nothing in it, is shown with its closing. */
void line_add_node(struct line *line, struct index *index, u64 position, bool is_closed);
void line_add_run(struct line *line, struct index *index, const struct run *run);

/* "irq, interrupting cat-712" */
void text_add_strand(struct text *text, struct index *index, u64 position);
/* "cat-712 on CPU 1 at 15.328496858" */
void text_add_whereabouts(struct text *text, struct index *index, u64 position);

#endif
