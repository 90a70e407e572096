/* SPDX-License-Identifier: GPL-2.0 */
/* One run of a recording, from arming to the exit status: what record, trace and top share. */
#ifndef CMD_SESSION_H
#define CMD_SESSION_H

#include "process/workload.h"
#include "cmd/probe_options.h"
#include "record/recorder.h"

struct session {
	const struct verb *verb;
	struct probing probing;
	struct recorder recorder;
	struct workload workload;
	const char *path; /* NULL to keep no trace */
	bool all, dry_run, no_sched, no_events;
	bool events_suffice; /* so the standing probes are not used */
	bool prints; /* as it goes, so whoever reads that must not be traced */
	bool owns_stdout; /* the trace goes there, so nothing else may */
	bool only_aggregates; /* so there are no events to count at the end */
	u64 interval; /* between snapshots of the aggregations; 0 for one at the end */
	int round_ms;

	bool flight;
	u64 snapshot_interval;
	u32 max_snapshots;

	/* Each may be NULL. The first two return false to end the recording. */
	bool (*on_round)(struct session *session);
	bool (*on_interval)(struct session *session);
	void (*on_end)(struct session *session);
};

/* clang-format off */
#define SESSION_LETTERS PROBING_LETTERS "b:d:a"
#define SESSION_OPTIONS								\
	PROBING_OPTIONS,							\
	{ "graph", required_argument, NULL, OPTION_GRAPH },			\
	{ "depth", required_argument, NULL, OPTION_DEPTH },			\
	{ "slower-than", required_argument, NULL, OPTION_SLOWER_THAN },		\
	{ "interval", required_argument, NULL, OPTION_INTERVAL },		\
	{ "no-sched", no_argument, NULL, OPTION_NO_SCHED },			\
	{ "events", no_argument, NULL, OPTION_EVENTS },				\
	{ "no-events", no_argument, NULL, OPTION_NO_EVENTS },			\
	{ "counter", required_argument, NULL, OPTION_COUNTER },			\
	{ "dry-run", no_argument, NULL, OPTION_DRY_RUN },			\
	{ "buffer", required_argument, NULL, 'b' },				\
	{ "duration", required_argument, NULL, 'd' },				\
	{ "pid", required_argument, NULL, OPTION_PID },				\
	{ "all", no_argument, NULL, 'a' }

#define SESSION_HELP									\
	PROBING_HELP									\
	"  --graph CLAUSE        record only while a task is inside a call that this\n"	\
	"                        matches; implies '*' when there is no other probe\n"	\
	"  --depth N             record only N levels of calls\n"			\
	"  --slower-than TIME    keep only the calls that took this long, as in 5ms\n"	\
	"  --interval TIME       print the aggregations this often\n"			\
	"  --no-sched            do not record context switches and wake-ups\n"		\
	"  --events              record typed events alone, or with -p and -s\n"		\
	"  --no-events           do not record typed events\n"				\
	"  --counter NAME        read this perf event at entries and returns, as in\n"	\
	"                        cycles or page-faults; up to four\n"			\
	"  --dry-run             check the probes, and record nothing\n"		\
	"  -b, --buffer SIZE     the ring of each CPU, from 16K to 1G (16M)\n"		\
	"  -d, --duration TIME   stop after this many seconds, or as in 500ms\n"	\
	"  --pid PID,...         trace only the threads of these processes\n"		\
	"  -a, --all             trace every task, even with a COMMAND\n"
/* clang-format on */

void session_option(struct session *session, int option);
/* For verbs whose operands are clauses: takes "-- COMMAND" off the end, and returns what is left. */
int session_take_command(struct session *session, int argc, char **argv);

/* "fbtrace VERB ...", for the trace. Call it before getopt reorders the words. */
char *join_command(int argc, char **argv);
/* @file is NULL if no trace is kept. */
char *describe_totals(const struct recorder *recorder, const char *file);

/* Frees @command, and returns the exit status. */
int session_run(struct session *session, char *command);

#endif
