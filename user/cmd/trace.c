// SPDX-License-Identifier: GPL-2.0
#include "base/terminal.h"
#include "cmd/recording.h"
#include "view/view.h"

/* An event is printed in the second round after it, when no earlier one can still come. */
#define ROUND_MS 40
/* A script's argument may be a negative number. */
#define DIGITS "0::1::2::3::4::5::6::7::8::9::"

/* clang-format off */
static const char help[] =
	"usage: fbtrace trace [OPTION]... [CLAUSE]... [-- COMMAND [ARGUMENT]...]\n"
	"       fbtrace trace [OPTION]... -s FILE [ARGUMENT]... [-- COMMAND...]\n"
	"\n"
	"As 'fbtrace record', but prints the events as they happen, in order of time,\n"
	"and the aggregations at the end.\n"
	"\n"
	"A CLAUSE is SPEC[, SPEC]... [/PREDICATE/] [{ ACTION; ... }]. A script's\n"
	"ARGUMENTs are its $1, $2 and so on.\n"
	"\n"
	"  --tree                show each task's calls nested\n"
	"  --no-fold             show repeats in that one by one\n"
	"  --json                one JSON object a line\n"
	"  -q, --quiet           print only what the actions put out, as DTrace does\n"
	"  -o, --output FILE     also keep the trace\n"
	RECORDING_HELP
	"\n"
	"Examples:\n"
	"  fbtrace trace 'do_sys_openat2:return /retval < 0/ { printf(\"%s\\n\", str(filename)); }'\n"
	"  fbtrace trace 'vfs_read:return { @[execname] = quantize(duration); }'\n";
/* clang-format on */

struct live {
	struct recording recording;
	bool tree, no_fold, json, quiet;
	struct viewer *viewer;
	struct walk *walk;
};

static void begin_view(struct live *live)
{
	struct trace *trace = live->recording.session.recorder.live;

	if (live->viewer)
		return;
	if (live->json)
		live->viewer = json_viewer(trace);
	else if (live->tree)
		live->viewer = tree_viewer(trace, !live->no_fold);
	else
		live->viewer = events_viewer(trace, live->quiet ? STYLE_QUIET : STYLE_PRINTF);
	live->walk = calls_begin(trace, live->viewer->visit, live->viewer);
}

static bool on_round(struct session *session)
{
	struct live *live = (struct live *)session;

	begin_view(live);
	calls_continue(live->walk);
	viewer_flush(live->viewer);
	return !ferror(stdout);
}

static bool on_interval(struct session *session)
{
	const struct live *live = (struct live *)session;

	view_aggregations(session->recorder.live, live->json		     ? ROWS_JSON :
						  live->quiet && !live->tree ? ROWS_QUIET :
									       ROWS_UNPRINTED);
	return !fflush(stdout);
}

static void on_end(struct session *session)
{
	struct live *live = (struct live *)session;

	begin_view(live);
	calls_end(live->walk);
	viewer_free(live->viewer);
	if (session->recorder.live->catalog.branch_probes.count)
		view_branch_counts(session->recorder.live, live->json);
	on_interval(session);
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{ "tree", no_argument, NULL, OPTION_TREE },
		{ "no-fold", no_argument, NULL, OPTION_NO_FOLD },
		{ "json", no_argument, NULL, OPTION_JSON },
		{ "quiet", no_argument, NULL, 'q' },
		{ "output", required_argument, NULL, 'o' },
		{ "probe", required_argument, NULL, 'p' },
		RECORDING_OPTIONS,
		HELP_OPTION,
		{},
	};
	struct live live = {
		.recording.session = { .recorder.live_events = true,
				       .prints = true,
				       .round_ms = ROUND_MS,
				       .on_round = on_round,
				       .on_interval = on_interval,
				       .on_end = on_end },
		.recording.verb = &verb_trace,
	};
	struct recording *recording = &live.recording;
	char *command = join_command(argc, argv);
	int option;

	argc = take_command(&recording->session.workload, argc, argv);
	/* The dash makes getopt hand over operands in their turn, so clauses keep their order. */
	while ((option = next_option(&verb_trace, argc, argv, "-:hqo:p:" DIGITS RECORDING_LETTERS,
				     options)) != -1) {
		live.tree |= option == OPTION_TREE;
		live.no_fold |= option == OPTION_NO_FOLD;
		live.json |= option == OPTION_JSON;
		live.quiet |= option == 'q';
		if (option == 'o')
			recording->session.path = optarg;
		else if (option >= '0' && option <= '9')
			script_texts_add(&recording->texts, TEXT_OPERAND, argv[optind - 1]);
		else
			recording_option(recording, option);
	}
	recording_parse(recording);
	live.quiet |= recording->kernel.probing.script.options.quiet;
	recording->session.is_quiet = live.quiet;
	colour_begin();
	return recording_run(recording, command);
}

const struct verb verb_trace = { "trace", "Print events and aggregations live", help, run };
