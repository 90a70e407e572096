// SPDX-License-Identifier: GPL-2.0
#include "base/terminal.h"
#include "cmd/session.h"
#include "view/view.h"

/* A quiet ring sends no wake-up, and what is still in it when the tool is killed is lost. */
#define ROUND_MS 200

/* clang-format off */
static const char help[] =
	"usage: fbtrace record [OPTION]... [-- COMMAND [ARGUMENT]...]\n"
	"\n"
	"Records until Ctrl-C, SIGTERM, -d or the end of COMMAND. With COMMAND, only it\n"
	"and its descendants are traced, and fbtrace exits with its status.\n"
	"\n"
	"  -o, --output FILE     the trace (" DEFAULT_TRACE "; - is standard output);\n"
	"                        an existing FILE is kept as FILE.old\n"
	"  -p, --probe CLAUSE    probe this, for this recording only; with no -p or -s,\n"
	"                        the probes from 'fbtrace probe add' are used\n"
	SESSION_HELP
	"\n"
	"Examples:\n"
	"  fbtrace record -p 'vfs_*' -- cat /etc/hostname\n"
	"  fbtrace record --graph do_sys_openat2 --depth 4 -- cat /etc/hostname\n";
/* clang-format on */

static bool show_progress(struct session *session)
{
	/* A command's own output would run into the line. */
	if (!session->workload.command && progress_due()) {
		char *totals = describe_totals(&session->recorder.writer);
		struct text line = {};

		text_add_printable(&line, totals, strlen(totals));
		text_add(&line, "; Ctrl-C stops");
		progress_show(text_string(&line));
		text_free(&line);
		free(totals);
	}
	return true;
}

static void print_aggregations(struct session *session)
{
	if (strcmp(session->path, "-") != 0) {
		progress_clear();
		view_aggregations(session->recorder.live, false);
		fflush(stdout);
	}
}

static bool on_interval(struct session *session)
{
	print_aggregations(session);
	return true;
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "probe", required_argument, NULL, 'p' },
		SESSION_OPTIONS,
		HELP_OPTION,
		{},
	};
	struct session session = {
		.verb = &verb_record,
		.path = DEFAULT_TRACE,
		.round_ms = ROUND_MS,
		.on_round = show_progress,
		.on_interval = on_interval,
		.on_end = print_aggregations,
	};
	char *command = join_command(argc, argv);
	int option;

	while ((option = next_option(&verb_record, argc, argv, "+:ho:p:" SESSION_LETTERS,
				     options)) != -1) {
		if (option == 'o')
			session.path = optarg;
		else if (option == 'p')
			probing_parse_clauses(&session.probing, optarg);
		else
			session_option(&session, option);
	}
	if (optind < argc)
		session.workload.command = argv + optind;
	return session_run(&session, command);
}

const struct verb verb_record = { "record", "Record events to a trace", help, run };
