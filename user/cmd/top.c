// SPDX-License-Identifier: GPL-2.0
#include "base/screen.h"
#include "base/terminal.h"
#include "base/units.h"
#include "cmd/recording.h"
#include "view/top.h"

#define ROUND_MS 50
#define PLAIN_WIDTH 200

/* clang-format off */
static const char help[] =
	"usage: fbtrace top [OPTION]... GLOB... [-- COMMAND [ARGUMENT]...]\n"
	"\n"
	"Shows each function's calls a second and the time spent in it, sleep and callees\n"
	"included. A call counts when it returns. Press c or t to sort by calls or by\n"
	"time, and q to leave. With no terminal, it prints a table for each interval.\n"
	"\n"
	"  --interval TIME       between updates (1)\n"
	"  --json                one JSON object for each function and interval\n"
	"  -x, --exclude SPEC    leave these functions out\n"
	"  --engine E            auto (the default), int3, lock or jump\n"
	"  -d, --duration TIME   stop after this long\n"
	"  --pid PID,...         count only the threads of these processes\n"
	"\n"
	"Example:\n"
	"  fbtrace top 'vfs_*'\n";
/* clang-format on */

struct table {
	struct recording recording;
	struct top top;
	bool json, started, on_screen;
	u64 last_update;
};

static void draw(struct table *table)
{
	struct screen_size size = table->on_screen ? screen_size() :
						     (struct screen_size){ PLAIN_WIDTH, 1 };
	struct text text = {};

	if (table->json)
		top_json(&table->top, &text);
	else
		top_draw(&table->top, &text, size.width, size.height - 1);
	if (table->on_screen) {
		text_addf(&text, "sorted by %s; c: calls, t: time, q: quit",
			  table->top.by_calls ? "calls" : "time");
		screen_draw(&text);
	} else {
		text_add(&text, table->json ? "" : "\n");
		text_flush(&text, stdout);
	}
	text_free(&text);
}

static bool on_round(struct session *session)
{
	struct table *table = (struct table *)session;
	int key;

	/* Not before, or the notes from arming would vanish with the screen. */
	if (!table->started) {
		table->started = true;
		table->on_screen = !table->json && screen_begin();
		if (table->on_screen)
			draw(table);
	}
	while (table->on_screen && (key = screen_key())) {
		if (key == 'q')
			return false;
		if (key == 'c' || key == 't')
			table->top.by_calls = key == 'c';
		draw(table);
	}
	return true;
}

static bool on_interval(struct session *session)
{
	struct table *table = (struct table *)session;
	u64 now = monotonic_ns();

	top_update(&table->top, session->recorder.live,
		   now - (table->last_update ?: session->recorder.started));
	table->last_update = now;
	draw(table);
	return !fflush(stdout);
}

static void on_end(struct session *session)
{
	struct table *table = (struct table *)session;

	if (table->on_screen)
		screen_end();
	else
		on_interval(session);
	top_free(&table->top);
}

static void add_clause(struct probing *probing, const char *globs)
{
	char *clause = xasprintf("%s " TOP_ACTIONS, globs);
	struct specs check = {};

	probing_parse(&check, globs);
	specs_free(&check);
	probing_parse_clauses(probing, clause);
	free(clause);
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, OPTION_JSON },
		RECORDING_OPTIONS,
		HELP_OPTION,
		{},
	};
	struct table table = {
		.recording.session = { .prints = true,
				       .only_aggregates = true,
				       .interval = NSEC_PER_SEC,
				       .round_ms = ROUND_MS,
				       .on_round = on_round,
				       .on_interval = on_interval,
				       .on_end = on_end },
		.recording.verb = &verb_top,
	};
	struct recording *recording = &table.recording;
	struct probing *probing = &recording->kernel.probing;
	char *command = join_command(argc, argv);
	struct text globs = {};
	int option;

	argc = take_command(&recording->session.workload, argc, argv);
	while ((option = next_option(&verb_top, argc, argv, "-:h" RECORDING_LETTERS, options)) !=
	       -1) {
		table.json |= option == OPTION_JSON;
		if (option == OPERAND)
			text_addf(&globs, "%s%s", globs.length ? ", " : "", optarg);
		else
			recording_option(recording, option);
	}
	recording_parse(recording);
	if (!globs.length || script_count(&probing->script, false))
		usage_error(&verb_top,
			    "say which functions, as in \"fbtrace top 'vfs_*'\", and no script");
	/* One clause, so that a function that two globs match is counted once. */
	add_clause(probing, text_string(&globs));
	text_free(&globs);

	recording->kernel.start.ring_size = FBTRACE_RING_MIN;
	probing->requests.compiler.is_quiet = true;
	colour_begin();
	return recording_run(recording, command);
}

const struct verb verb_top = { "top", "Show calls and time for each function, live", help, run };
