// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "base/terminal.h"
#include "base/units.h"
#include "cmd/reading.h"
#include "trace/errnos.h"
#include "view/errors.h"
#include "view/figures.h"
#include "view/view.h"

/* clang-format off */
static const char help[] =
	"usage: fbtrace report [VIEW] [OPTION]... [FILE]\n"
	"\n"
	"Prints the events of a trace in order of time, and then its aggregations.\n"
	"FILE is " DEFAULT_TRACE " unless given, and - is standard input.\n"
	"This needs neither root nor the module.\n"
	"\n"
	"Other views:\n"
	"  --tree                each task's calls nested, with durations and results\n"
	"  --summary             each function's calls, total and self time, and quantiles\n"
	"  --hist                a histogram of each function's durations\n"
	"  --errors              each failed call, and the path to where its errno arose\n"
	"  --waits               each task's time running, runnable and asleep, its worst\n"
	"                        waits for a CPU, who ran instead, and who woke it\n"
	"  --edges               the counts of :branch probes beside the disassembly,\n"
	"                        and how often each call site called each function\n"
	"\n"
	"Options:\n"
	"  --sort KEY            order functions by calls, total (the default), self,\n"
	"                        running, asleep, runnable, min, median, p99, max, name\n"
	"                        or a counter\n"
	"  --errno LIST          only the failures with these errnos, as in EINVAL,EIO\n"
	"  --debug-dir PATH      also look here for debug info, which gives file:line;\n"
	"                        a tree, a vmlinux or a module, and it may repeat\n"
	"  --sched               list each time off the CPU too, as the tree does\n"
	"  --no-fold             show repeats in the tree one by one\n"
	"  --json                one JSON object a line; \"depth\" and \"call\" give the tree\n"
	"\n"
	READING_HELP
	"\n"
	"Examples:\n"
	"  fbtrace report --tree --slower-than 1ms out.trace\n"
	"  fbtrace report --summary --sort self -f 'ext4_*'\n";
/* clang-format on */

struct report {
	struct reading reading;
	const struct report_view *view;
	const char *sort;
	enum measure measure;
	struct errno_set errnos;
	VEC(const char *) debug_places;
	bool json, sched, no_fold;
};

static void show_steps(const struct report *report, struct viewer *viewer)
{
	struct trace *trace = viewer->trace;

	/* On a terminal the lines themselves show progress. */
	trace->shows_progress = !isatty(STDOUT_FILENO);
	output_begin();
	viewer->shows_pauses = report->sched;
	viewer_run(viewer);
	/* The kernel made them of every event, so no filter can apply. */
	if (!trace->filter)
		view_aggregations(trace, report->json ? ROWS_JSON : ROWS_UNPRINTED);
	if (trace->catalog.branch_probes.count && !report->json) {
		fflush(stdout);
		note("%s has branch counts, which --edges shows", trace->name);
	}
}

static void show_events(const struct report *report, struct trace *trace)
{
	show_steps(report, report->json ? json_viewer(trace) : events_viewer(trace, STYLE_FULL));
}

static void show_tree(const struct report *report, struct trace *trace)
{
	show_steps(report,
		   report->json ? json_viewer(trace) : tree_viewer(trace, !report->no_fold));
}

static void show_profile(const struct report *report, struct trace *trace,
			 void (*view)(const struct profile *profile, bool json))
{
	struct profile *profile = profile_gather(trace);

	profile_sort(profile, report->measure);
	output_begin();
	view(profile, report->json);
	profile_free(profile);
}

static void show_summary(const struct report *report, struct trace *trace)
{
	show_profile(report, trace, view_summary);
}

static void show_hist(const struct report *report, struct trace *trace)
{
	show_profile(report, trace, view_hist);
}

static struct line_table *open_source(const struct report *report, const struct trace *trace)
{
	return line_table_open(trace, report->debug_places.items, report->debug_places.count);
}

static void show_errors(const struct report *report, struct trace *trace)
{
	struct line_table *source = open_source(report, trace);

	view_errors(trace, source, &report->errnos, report->json);
	line_table_close(source);
}

static void show_edges(const struct report *report, struct trace *trace)
{
	struct line_table *source = open_source(report, trace);

	view_edges(trace, source, report->json);
	line_table_close(source);
}

static void show_waits(const struct report *report, struct trace *trace)
{
	view_waits(trace, report->json);
}

static const struct report_view {
	const char *name;
	void (*show)(const struct report *report, struct trace *trace);
	int option;
	bool sorts, shows_source;
} views[] = {
	{ "tree", show_tree, OPTION_TREE, false, false },
	{ "summary", show_summary, OPTION_SUMMARY, true, false },
	{ "hist", show_hist, OPTION_HIST, true, false },
	{ "errors", show_errors, OPTION_ERRORS, false, true },
	{ "waits", show_waits, OPTION_WAITS, false, false },
	{ "edges", show_edges, OPTION_EDGES, false, true },
};

static void view_option(struct report *report, int option)
{
	for (const struct report_view *view = views; view < views + ARRAY_SIZE(views); view++) {
		if (view->option != option)
			continue;
		if (report->view && report->view != view)
			usage_error(&verb_report, "--%s and --%s are two views; choose one",
				    report->view->name, view->name);
		report->view = view;
	}
}

static void errno_option(struct report *report)
{
	char *copy = xstrdup(optarg);

	for (char *rest = copy; rest;) {
		const char *name = strsep(&rest, ",");
		u64 error;

		name += *name == '-';
		if (!parse_number(name, 1, INT_MAX, &error))
			error = errno_number(name);
		if (!errno_name(-(s64)error))
			usage_error(&verb_report, "--errno takes errors such as ENOENT, not '%s'",
				    name);
		*vec_add(&report->errnos.list) = (int)error;
	}
	free(copy);
}

static void debug_dir_option(struct report *report)
{
	if (access(optarg, R_OK))
		usage_error(&verb_report, "--debug-dir %s: %s", optarg, strerror(errno));
	*vec_add(&report->debug_places) = optarg;
}

static void parse_options(struct report *report, int argc, char **argv)
{
	static const struct option others[] = {
		{ "sort", required_argument, NULL, OPTION_SORT },
		{ "errno", required_argument, NULL, OPTION_ERRNO },
		{ "debug-dir", required_argument, NULL, OPTION_DEBUG_DIR },
		{ "sched", no_argument, NULL, OPTION_SCHED },
		{ "no-fold", no_argument, NULL, OPTION_NO_FOLD },
		{ "json", no_argument, NULL, OPTION_JSON },
		READING_OPTIONS,
		HELP_OPTION,
		{},
	};
	struct option options[ARRAY_SIZE(views) + ARRAY_SIZE(others)];
	int option;

	for (size_t i = 0; i < ARRAY_SIZE(views); i++)
		options[i] = (struct option){ views[i].name, no_argument, NULL, views[i].option };
	memcpy(options + ARRAY_SIZE(views), others, sizeof(others));

	while ((option = next_option(&verb_report, argc, argv, ":h" READING_LETTERS, options)) !=
	       -1) {
		if (option == OPTION_SORT)
			report->sort = optarg;
		else if (option == OPTION_ERRNO)
			errno_option(report);
		else if (option == OPTION_DEBUG_DIR)
			debug_dir_option(report);
		report->json |= option == OPTION_JSON;
		report->sched |= option == OPTION_SCHED;
		report->no_fold |= option == OPTION_NO_FOLD;
		view_option(report, option);
		reading_option(&report->reading, option);
	}
	if (report->sort && !(report->view && report->view->sorts))
		usage_error(&verb_report, "--sort needs --summary or --hist");
	if (report->errnos.list.count && !(report->view && report->view->option == OPTION_ERRORS))
		usage_error(&verb_report, "--errno needs --errors");
	if (report->debug_places.count && !(report->view && report->view->shows_source))
		usage_error(&verb_report, "--debug-dir needs --errors or --edges");
}

static int run(int argc, char **argv)
{
	struct report report = { .reading.verb = &verb_report, .measure = MEASURE_TOTAL };
	struct trace *trace;
	int result = -1;

	parse_options(&report, argc, argv);
	trace = reading_open(&report.reading, trace_operand(&verb_report, argc, argv));
	if (trace) {
		if (report.sort && measure_parse(trace, report.sort, &report.measure))
			exit(EXIT_USAGE);
		(report.view ? report.view->show : show_events)(&report, trace);
		result = reading_close(trace);
	}
	reading_free(&report.reading);
	free(report.errnos.list.items);
	free(report.debug_places.items);
	return output_end() || result ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct verb verb_report = { "report", "Print a trace's events, call tree or statistics", help,
				  run };
