// SPDX-License-Identifier: GPL-2.0
#include <limits.h>

#include "base/terminal.h"
#include "cmd/recording.h"
#include "view/view.h"

/* A quiet ring sends no wake-up, and what is still in it when the tool is killed is lost. */
#define ROUND_MS 200

#define DEFAULT_MAX_SNAPSHOTS 100

/* clang-format off */
static const char help[] =
	"usage: fbtrace record [OPTION]... [-- COMMAND [ARGUMENT]...]\n"
	"\n"
	"Records until Ctrl-C, SIGTERM, -d or the end of COMMAND. With COMMAND, only it\n"
	"and its descendants are traced, and fbtrace exits with its status. The probes\n"
	"user:[OBJECT:]FUNCTION and usdt:[OBJECT:]PROVIDER:NAME need no root or module.\n"
	"\n"
	"  -o, --output FILE     the trace (" DEFAULT_TRACE "; - is standard output);\n"
	"                        an existing FILE is kept as FILE.old\n"
	"  -p, --probe CLAUSE    probe this, for this recording only; with no -p or -s,\n"
	"                        the probes from 'fbtrace probe add' are used\n"
	"  --no-compress         spend no time on making the trace smaller\n"
	RECORDING_HELP
	"\n"
	"  --flight              overwrite the oldest events, and save them only at the end\n"
	"                        or, as FILE.N, on 'fbtrace snapshot', SIGUSR1 or snapshot()\n"
	"  --snapshot-interval TIME\n"
	"                        the least time between snapshots of the last two kinds (1s)\n"
	"  --max-snapshots N     how many snapshot() may take (100)\n"
	"\n"
	"Examples:\n"
	"  fbtrace record -p 'user:*' -- git status\n"
	"  fbtrace record -p 'vfs_*' -- cat /etc/hostname\n"
	"  fbtrace record --graph do_sys_openat2 --depth 4 -- cat /etc/hostname\n"
	"  fbtrace record --flight -p 'vfs_fsync_range:return /duration > 50ms/ { snapshot(); }'\n";
/* clang-format on */

static bool show_progress(struct session *session)
{
	/* A command's own output would run into the line. */
	if (!session->workload.command && progress_due()) {
		char *totals = recorder_describe(&session->recorder, session->recorder.writer.name);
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
	if (!session->owns_stdout) {
		progress_clear();
		view_aggregations(session->recorder.live, ROWS_ALL);
		fflush(stdout);
	}
}

static bool on_interval(struct session *session)
{
	print_aggregations(session);
	return true;
}

static void take_option(struct recording *recording, int option)
{
	struct session *session = &recording->session;

	if (option == 'o')
		session->path = optarg;
	else if (option == OPTION_NO_COMPRESS)
		session->recorder.no_compress = true;
	else if (option == OPTION_FLIGHT)
		session->recorder.in_flight = true;
	else if (option == OPTION_SNAPSHOT_INTERVAL)
		session->limits.interval = time_option(&verb_record, "--snapshot-interval", optarg);
	else if (option == OPTION_MAX_SNAPSHOTS)
		session->limits.max_snapshots =
			number_option(&verb_record, "--max-snapshots", optarg, INT_MAX);
	else
		recording_option(recording, option);
}

static void settle_flight(struct session *session)
{
	if (!session->recorder.in_flight &&
	    (session->limits.interval || session->limits.max_snapshots))
		usage_error(&verb_record, "options about snapshots need --flight");
	if (session->recorder.in_flight && session->interval)
		usage_error(&verb_record,
			    "--flight does nothing until it is asked, so no --interval");
	session->limits.interval = session->limits.interval ?: NSEC_PER_SEC;
	session->limits.max_snapshots = session->limits.max_snapshots ?: DEFAULT_MAX_SNAPSHOTS;
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "probe", required_argument, NULL, 'p' },
		{ "no-compress", no_argument, NULL, OPTION_NO_COMPRESS },
		{ "flight", no_argument, NULL, OPTION_FLIGHT },
		{ "snapshot-interval", required_argument, NULL, OPTION_SNAPSHOT_INTERVAL },
		{ "max-snapshots", required_argument, NULL, OPTION_MAX_SNAPSHOTS },
		RECORDING_OPTIONS,
		HELP_OPTION,
		{},
	};
	struct recording recording = {
		.session = { .path = DEFAULT_TRACE,
			     .round_ms = ROUND_MS,
			     .on_round = show_progress,
			     .on_interval = on_interval,
			     .on_end = print_aggregations },
		.verb = &verb_record,
	};
	char *command = join_command(argc, argv);
	int option;

	while ((option = next_option(&verb_record, argc, argv, "+:ho:p:" RECORDING_LETTERS,
				     options)) != -1)
		take_option(&recording, option);
	settle_flight(&recording.session);
	if (optind < argc)
		recording.session.workload.command = argv + optind;
	recording_parse(&recording);
	return recording_run(&recording, command);
}

const struct verb verb_record = { "record", "Record events to a trace", help, run };
