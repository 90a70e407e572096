/* SPDX-License-Identifier: GPL-2.0 */
/* The call tree, under a heading for each strand. */
#ifndef BROWSE_TREE_PANE_H
#define BROWSE_TREE_PANE_H

#include "browse/index.h"
#include "browse/pane.h"

struct pane *tree_pane(struct index *index);
/* Opens the way to a node, and puts the cursor on it. */
void tree_pane_show(struct pane *pane, u64 position);
void tree_pane_show_failure(struct pane *pane, enum direction direction);

#endif
