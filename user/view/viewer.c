// SPDX-License-Identifier: GPL-2.0
#include "view/view.h"

void viewer_flush(struct viewer *viewer)
{
	if (viewer->hurry)
		viewer->hurry(viewer);
	text_flush(&viewer->out, stdout);
	fflush(stdout);
}

/* Its walk has ended. */
void viewer_free(struct viewer *viewer)
{
	text_flush(&viewer->out, stdout);
	text_free(&viewer->out);
	free(viewer);
}

void viewer_run(struct viewer *viewer)
{
	struct walk *walk = calls_begin(viewer->trace, viewer->visit, viewer);

	if (viewer->shows_pauses)
		calls_show_all_pauses(walk);
	calls_end(walk);
	viewer_free(viewer);
}
