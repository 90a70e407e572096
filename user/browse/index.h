/* SPDX-License-Identifier: GPL-2.0 */
/* All that the viewer knows of a trace, gathered in one walk. */
#ifndef BROWSE_INDEX_H
#define BROWSE_INDEX_H

#include "browse/callers.h"
#include "browse/runs.h"
#include "browse/store.h"
#include "view/profile.h"

struct index {
	struct trace *trace;
	struct profile *profile;
	struct store *store;
	struct runs runs;
	struct callers callers;
};

/* Fails if there is nothing to show, too. Free it in either case. */
int index_build(struct index *index, struct trace *trace);
void index_free(struct index *index);

#endif
