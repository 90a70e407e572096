// SPDX-License-Identifier: GPL-2.0
/* Traces in released formats. They stand for users' files, so they are never written again. */
#include "lib/show.h"
#include "view/view.h"

static void check_shown(struct trace *trace, const char *path)
{
	FILE *file = fopen(path, "r");
	char *expected = NULL;
	size_t capacity = 0;

	CHECK(file && getdelim(&expected, &capacity, '\0', file) > 0);
	CHECK(!fclose(file));
	CHECK(!trace_close(trace));
	CHECK_TEXT(take_stderr(), "");
	CHECK_TEXT(take_stdout(), expected);
	free(expected);
}

TEST(version_1_still_opens)
{
	struct trace *trace = trace_open("selftests/samples/v1.trace");

	CHECK(trace);
	CHECK_EQUAL(trace->version, 1);
	view_events_json(trace);
	view_aggregations(trace, ROWS_JSON);
	check_shown(trace, "selftests/samples/v1.json");
}

TEST(version_3_still_opens)
{
	struct trace *trace = trace_open("selftests/samples/v3.trace");

	CHECK(trace);
	CHECK_EQUAL(trace->version, 3);
	view_events_json(trace);
	view_aggregations(trace, ROWS_JSON);
	check_shown(trace, "selftests/samples/v3.json");
}

TEST(a_programs_trace_of_version_3_still_opens)
{
	struct trace *trace = trace_open("selftests/samples/v3-programs.trace");

	CHECK(trace);
	view_events_json(trace);
	view_branch_counts(trace, true);
	check_shown(trace, "selftests/samples/v3-programs.json");
}

TEST(version_2_still_opens)
{
	struct trace *trace = trace_open("selftests/samples/v2.trace");
	struct line_table *lines;
	struct viewer *viewer;

	CHECK(trace);
	CHECK_EQUAL(trace->version, 2);
	viewer = json_viewer(trace);
	viewer->shows_pauses = true;
	viewer_run(viewer);
	view_aggregations(trace, ROWS_JSON);
	lines = line_table_open(trace, NULL, 0);
	view_edges(trace, lines, true);
	line_table_close(lines);
	check_shown(trace, "selftests/samples/v2.json");
}
