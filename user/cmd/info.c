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
	bool json = json_option(&verb_info, argc, argv);
	struct trace *trace = trace_open(trace_operand(&verb_info, argc, argv));
	int result;

	if (!trace)
		return EXIT_FAILURE;
	view_info(trace, json);
	result = trace_close(trace);
	return output_end() || result ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct verb verb_info = { "info", "Describe and check a trace", help, run };
