// SPDX-License-Identifier: GPL-2.0
/* Traces in released formats. They stand for users' files, so they are never written again. */
#include "lib/harness.h"
#include "view/view.h"

TEST(version_1_still_opens)
{
	struct trace *trace = trace_open("selftests/samples/v1.trace");
	FILE *file = fopen("selftests/samples/v1.json", "r");
	char *expected = NULL;
	size_t capacity = 0;

	CHECK(trace && file);
	CHECK(getdelim(&expected, &capacity, '\0', file) > 0);
	CHECK(!fclose(file));
	CHECK_EQUAL(trace->version, 1);
	view_events_json(trace);
	view_aggregations(trace, true);
	CHECK(!trace_close(trace));
	CHECK_TEXT(take_stderr(), "");
	CHECK_TEXT(take_stdout(), expected);
	free(expected);
}
