/* SPDX-License-Identifier: GPL-2.0 */
/* The verbs, and what their option parsing shares. */
#ifndef CMD_CMD_H
#define CMD_CMD_H

#include <getopt.h>

#include <fbtrace/probe.h>

#include "base/base.h"

struct verb {
	const char *name;
	const char *summary;
	const char *help;
	int (*run)(int argc, char **argv); /* returns the exit status */
};

extern const struct verb verb_list, verb_probe, verb_record, verb_trace, verb_top, verb_report,
	verb_view, verb_export, verb_info, verb_diff, verb_snapshot, verb_emit, verb_doctor;

/* Long options with no letter take their codes from here. */
enum {
	OPTION_AGGSIZE = 256,
	OPTION_CGROUP,
	OPTION_CHILDREN,
	OPTION_COLLAPSE,
	OPTION_COMM,
	OPTION_COUNTER,
	OPTION_CPU,
	OPTION_DEBUG_DIR,
	OPTION_DEPTH,
	OPTION_DRY_RUN,
	OPTION_EDGES,
	OPTION_ENGINE,
	OPTION_ERRNO,
	OPTION_ERRORS,
	OPTION_EVENTS,
	OPTION_FLIGHT,
	OPTION_FORMAT,
	OPTION_GRAPH,
	OPTION_HIDE,
	OPTION_HIST,
	OPTION_INTERVAL,
	OPTION_JSON,
	OPTION_MAX_SNAPSHOTS,
	OPTION_NAMES,
	OPTION_NO_ARGS,
	OPTION_NO_COMPRESS,
	OPTION_NO_EVENTS,
	OPTION_NO_FOLD,
	OPTION_NO_IRQS,
	OPTION_NO_SCHED,
	OPTION_PATH,
	OPTION_PID,
	OPTION_REFUSED,
	OPTION_SCHED,
	OPTION_SITES,
	OPTION_SLOWER_THAN,
	OPTION_SNAPSHOT_INTERVAL,
	OPTION_SORT,
	OPTION_STRSIZE,
	OPTION_SUMMARY,
	OPTION_TASK,
	OPTION_TID,
	OPTION_TIME,
	OPTION_TREE,
	OPTION_WAITS,
	OPTIONS_END
};

#define HELP_OPTION                            \
	{                                      \
		"help", no_argument, NULL, 'h' \
	}
/* What getopt calls an operand, when the letters start with a dash. */
#define OPERAND 1
#define DEFAULT_TRACE "out.trace"

/* As getopt_long, but it exits after printing help or naming a wrong option. */
int next_option(const struct verb *verb, int argc, char **argv, const char *letters,
		const struct option *options);
PRINTF(2)
__attribute__((noreturn)) void usage_error(const struct verb *verb, const char *format, ...);

enum fbtrace_engine engine_option(const struct verb *verb, const char *value);
u32 number_option(const struct verb *verb, const char *name, const char *value, u32 max);
/* Rounds up to a power of two. */
u32 size_option(const struct verb *verb, const char *name, const char *value, u32 min, u32 max);
u64 time_option(const struct verb *verb, const char *name, const char *value);
/* For a verb whose only option is --json. Returns whether that was given. */
bool json_option(const struct verb *verb, int argc, char **argv);
/* The FILE that may follow the options. */
const char *trace_operand(const struct verb *verb, int argc, char **argv);

#endif
