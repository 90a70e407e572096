// SPDX-License-Identifier: GPL-2.0
#include "lib/show.h"
#include "view/view.h"

const char *synth_show(void (*view)(struct trace *))
{
	struct trace *trace = synth_open();

	view(trace);
	CHECK(!trace_close(trace));
	CHECK_TEXT(take_stderr(), "");
	return take_stdout();
}

void view_events(struct trace *trace)
{
	viewer_run(events_viewer(trace, STYLE_FULL));
}

void view_events_json(struct trace *trace)
{
	viewer_run(json_viewer(trace));
}

void view_tree(struct trace *trace)
{
	viewer_run(tree_viewer(trace, false));
}
