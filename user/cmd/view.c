// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "browse/browser.h"
#include "browse/display.h"
#include "cmd/reading.h"

/* clang-format off */
static const char help[] =
	"usage: fbtrace view [OPTION]... [FILE]\n"
	"\n"
	"Browses a trace in the terminal: its summary, its call tree, and each\n"
	"function's slowest call, callers and source. The keys are those of less and\n"
	"perf report, and ? lists them. FILE is " DEFAULT_TRACE " unless given, and - is\n"
	"standard input. An index of the trace is kept in $TMPDIR meanwhile.\n"
	"\n"
	"Options:\n"
	"  --tree                start in the tree\n"
	"  --sort KEY            order the summary by this column, or by name\n"
	"  --debug-dir PATH      also look here for debug info and for source files;\n"
	"                        it may repeat\n"
	"\n"
	READING_HELP
	"\n"
	"Examples:\n"
	"  fbtrace view out.trace\n"
	"  fbtrace view --tree --comm cat --debug-dir ~/linux\n";
/* clang-format on */

struct view {
	struct reading reading;
	struct browser_options browser;
	const char *sort;
};

static void parse_options(struct view *view, int argc, char **argv)
{
	static const struct option options[] = {
		{ "tree", no_argument, NULL, OPTION_TREE },
		{ "debug-dir", required_argument, NULL, OPTION_DEBUG_DIR },
		{ "sort", required_argument, NULL, OPTION_SORT },
		READING_OPTIONS,
		HELP_OPTION,
		{},
	};
	int option;

	while ((option = next_option(&verb_view, argc, argv, ":h" READING_LETTERS, options)) !=
	       -1) {
		if (option == OPTION_DEBUG_DIR && access(optarg, R_OK))
			usage_error(&verb_view, "--debug-dir %s: %s", optarg, strerror(errno));
		if (option == OPTION_DEBUG_DIR)
			*vec_add(&view->browser.places.list) = optarg;
		else if (option == OPTION_SORT)
			view->sort = optarg;
		view->browser.starts_in_tree |= option == OPTION_TREE;
		reading_option(&view->reading, option);
	}
}

static int view_trace(struct view *view, struct trace *trace)
{
	struct index index;
	int result;

	if (view->sort && measure_parse(trace, view->sort, &view->browser.sort))
		exit(EXIT_USAGE);
	/* A limit on the size of files is then reported as a full disk is. */
	signal(SIGXFSZ, SIG_IGN);
	result = index_build(&index, trace) ?: display_begin();
	if (!result) {
		browse(&index, &view->browser);
		display_end();
	}
	index_free(&index);
	return reading_close(trace) ?: result;
}

static int run(int argc, char **argv)
{
	struct view view = { .reading.verb = &verb_view, .browser.sort = MEASURE_TOTAL };
	struct trace *trace;
	const char *path;
	int result;

	parse_options(&view, argc, argv);
	path = trace_operand(&verb_view, argc, argv);
	trace = display_check() ? NULL : reading_open(&view.reading, path);
	result = trace ? view_trace(&view, trace) : -1;
	reading_free(&view.reading);
	free(view.browser.places.list.items);
	display_pass_signal_on();
	return result ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct verb verb_view = { "view", "Browse a trace in the terminal", help, run };
