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

extern const struct verb verb_list, verb_probe, verb_record, verb_report, verb_info;

/* Long options with no letter take their codes from here. */
enum {
	OPTION_DEPTH = 256,
	OPTION_DRY_RUN,
	OPTION_ENGINE,
	OPTION_GRAPH,
	OPTION_JSON,
	OPTION_NO_ARGS,
	OPTION_PID,
	OPTION_REFUSED,
	OPTION_SITES,
	OPTION_TREE,
};

#define HELP_OPTION                            \
	{                                      \
		"help", no_argument, NULL, 'h' \
	}
#define DEFAULT_TRACE "out.trace"

/* As getopt_long, but it exits after printing help or naming a wrong option. */
int next_option(const struct verb *verb, int argc, char **argv, const char *letters,
		const struct option *options);
PRINTF(2)
__attribute__((noreturn)) void usage_error(const struct verb *verb, const char *format, ...);

enum fbtrace_engine engine_option(const struct verb *verb, const char *value);
/* The FILE that may follow the options. */
const char *trace_operand(const struct verb *verb, int argc, char **argv);

#endif
