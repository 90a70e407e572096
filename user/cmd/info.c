// SPDX-License-Identifier: GPL-2.0
#include "base/terminal.h"
#include "cmd/cmd.h"
#include "view/view.h"

static const char help[] =
	"usage: fbtrace info [--json] [FILE]\n"
	"\n"
	"Says what a trace holds and where it was recorded, and checks all of it.\n"
	"FILE is " DEFAULT_TRACE " unless given, and - is standard input.\n"
	"\n"
	"  --json   one JSON object\n"
	"\n"
	"Example:\n"
	"  fbtrace info out.trace\n";

static int run(int argc, char **argv)
{
	static const struct option options[] = { { "json", no_argument, NULL, OPTION_JSON },
						 HELP_OPTION,
						 {} };
	struct trace *trace;
	bool json = false;
	int result;

	while (next_option(&verb_info, argc, argv, ":h", options) != -1)
		json = true;
	trace = trace_open(trace_operand(&verb_info, argc, argv));
	if (!trace)
		return EXIT_FAILURE;
	view_info(trace, json);
	result = trace_close(trace);
	return output_end() || result ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct verb verb_info = { "info", "Describe and check a trace", help, run };
