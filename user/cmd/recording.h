/* SPDX-License-Identifier: GPL-2.0 */
/* From options to a session and its sources: what record, trace and top share. */
#ifndef CMD_RECORDING_H
#define CMD_RECORDING_H

#include <wordexp.h>

#include "cmd/probe_options.h"
#include "record/session.h"
#include "source/kernel.h"

struct recording {
	struct session session; /* first, so that its callbacks can find the verb's own state */
	const struct verb *verb;
	struct kernel_source kernel;
	struct script_texts texts;
	wordexp_t words; /* of the command that -c gave */
	bool all, children, sched, no_sched, no_events;
	bool events_suffice; /* so the standing probes are not used */
};

/* clang-format off */
#define RECORDING_LETTERS PROBING_LETTERS "b:d:ac:"
#define RECORDING_OPTIONS								\
	PROBING_OPTIONS,							\
	{ "graph", required_argument, NULL, OPTION_GRAPH },			\
	{ "depth", required_argument, NULL, OPTION_DEPTH },			\
	{ "slower-than", required_argument, NULL, OPTION_SLOWER_THAN },		\
	{ "interval", required_argument, NULL, OPTION_INTERVAL },		\
	{ "sched", no_argument, NULL, OPTION_SCHED },				\
	{ "no-sched", no_argument, NULL, OPTION_NO_SCHED },			\
	{ "events", no_argument, NULL, OPTION_EVENTS },				\
	{ "no-events", no_argument, NULL, OPTION_NO_EVENTS },			\
	{ "counter", required_argument, NULL, OPTION_COUNTER },			\
	{ "dry-run", no_argument, NULL, OPTION_DRY_RUN },			\
	{ "buffer", required_argument, NULL, 'b' },				\
	{ "duration", required_argument, NULL, 'd' },				\
	{ "pid", required_argument, NULL, OPTION_PID },				\
	{ "children", no_argument, NULL, OPTION_CHILDREN },			\
	{ "cgroup", required_argument, NULL, OPTION_CGROUP },			\
	{ "all", no_argument, NULL, 'a' }

#define RECORDING_HELP									\
	PROBING_HELP									\
	"  --graph CLAUSE        record only while a task is inside a call that this\n"	\
	"                        matches; implies '*' when there is no other probe\n"	\
	"  --depth N             record only N levels of calls\n"			\
	"  --slower-than TIME    keep only the calls that took this long, as in 5ms\n"	\
	"  --interval TIME       print the aggregations this often\n"			\
	"  --sched               record all context switches and wake-ups, even with\n"	\
	"                        no probe; for report --waits\n"			\
	"  --no-sched            record none of them\n"					\
	"  --events              record typed events alone, or with -p and -s\n"		\
	"  --no-events           do not record typed events\n"				\
	"  --counter NAME        read this perf event at entries and returns, as in\n"	\
	"                        cycles or page-faults; up to four\n"			\
	"  --dry-run             check the probes, and record nothing\n"		\
	"  -b, --buffer SIZE     the ring of each CPU, from 16K to 1G (16M)\n"		\
	"  -d, --duration TIME   stop after this many seconds, or as in 500ms\n"	\
	"  --pid PID,...         trace only the threads of these processes\n"		\
	"  --children            with --pid, their descendants too\n"			\
	"  --cgroup PATH         trace only the tasks in or below this cgroup\n"	\
	"  -c 'COMMAND'          run it as $target, and trace every task, as dtrace does\n" \
	"  -a, --all             trace every task, even with a COMMAND\n"
/* clang-format on */

void recording_option(struct recording *recording, int option);
/* "fbtrace VERB ...", for the trace. Call it before getopt reorders the words. */
char *join_command(int argc, char **argv);

/* Comes after the last option. */
void recording_parse(struct recording *recording);
/* Frees @command, and returns the exit status. */
int recording_run(struct recording *recording, char *command);

#endif
