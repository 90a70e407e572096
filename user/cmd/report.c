// SPDX-License-Identifier: GPL-2.0
#include "base/terminal.h"
#include "cmd/cmd.h"
#include "view/view.h"

static const char help[] =
	"usage: fbtrace report [--tree] [--json] [FILE]\n"
	"\n"
	"Prints the events of a trace in order of time, and then its aggregations.\n"
	"FILE is " DEFAULT_TRACE " unless given, and - is standard input.\n"
	"This needs neither root nor the module.\n"
	"\n"
	"  --tree   show each task's calls nested, with durations and results\n"
	"  --json   one JSON object for each event; \"depth\" and \"call\" give the tree\n"
	"\n"
	"Example:\n"
	"  fbtrace report --tree out.trace\n";

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{ "tree", no_argument, NULL, OPTION_TREE },
		{ "json", no_argument, NULL, OPTION_JSON },
		HELP_OPTION,
		{},
	};
	bool tree = false, json = false;
	struct trace *trace;
	int option, result;

	while ((option = next_option(&verb_report, argc, argv, ":h", options)) != -1) {
		tree |= option == OPTION_TREE;
		json |= option == OPTION_JSON;
	}
	trace = trace_open(trace_operand(&verb_report, argc, argv));
	if (!trace)
		return EXIT_FAILURE;

	output_begin();
	vec_for_each(item, &trace->info) {
		if (!strcmp(item->key, "warning"))
			warning("while recording, %s", item->value);
	}
	if (json)
		view_events_json(trace);
	else if (tree)
		view_tree(trace);
	else
		view_events(trace);
	view_aggregations(trace, json);
	result = trace_close(trace);
	return output_end() || result ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct verb verb_report = { "report", "Print a trace's events or its call tree", help, run };
