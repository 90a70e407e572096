/* SPDX-License-Identifier: GPL-2.0 */
/* The viewer: a stack of panes, and the keys that lead from one to another. */
#ifndef BROWSE_BROWSER_H
#define BROWSE_BROWSER_H

#include "browse/source.h"

struct browser_options {
	enum measure sort;
	bool starts_in_tree;
	struct source_places places;
};

/* Returns when the user leaves. The display must have begun. */
void browse(struct index *index, const struct browser_options *options);

#endif
