/* SPDX-License-Identifier: GPL-2.0 */
/* Opening a saved trace with the user's filter: what report, diff and export share. */
#ifndef CMD_READING_H
#define CMD_READING_H

#include "cmd/cmd.h"
#include "lang/spec.h"
#include "trace/filter.h"

/* Set the verb and zero the rest. It serves one open trace at a time. */
struct reading {
	const struct verb *verb;
	bool filters; /* some option was given */
	struct filter filter;
	struct specs functions, exclusions, roots, hidden, collapsed;
	u64 from, until;
	bool from_is_relative, until_is_relative;
};

/* clang-format off */
#define READING_LETTERS "f:x:"
#define READING_OPTIONS								\
	{ "function", required_argument, NULL, 'f' },				\
	{ "exclude", required_argument, NULL, 'x' },				\
	{ "graph", required_argument, NULL, OPTION_GRAPH },			\
	{ "hide", required_argument, NULL, OPTION_HIDE },			\
	{ "collapse", required_argument, NULL, OPTION_COLLAPSE },		\
	{ "no-irqs", no_argument, NULL, OPTION_NO_IRQS },			\
	{ "depth", required_argument, NULL, OPTION_DEPTH },			\
	{ "slower-than", required_argument, NULL, OPTION_SLOWER_THAN },		\
	{ "task", required_argument, NULL, OPTION_TASK },			\
	{ "comm", required_argument, NULL, OPTION_COMM },			\
	{ "pid", required_argument, NULL, OPTION_PID },				\
	{ "tid", required_argument, NULL, OPTION_TID },				\
	{ "cpu", required_argument, NULL, OPTION_CPU },				\
	{ "time", required_argument, NULL, OPTION_TIME }

#define READING_HELP									\
	"Filters:\n"									\
	"  -f, --function SPEC   only the calls of these functions, as in 'ext4_*'\n"	\
	"  -x, --exclude SPEC    not the calls of these\n"				\
	"  --graph SPEC          only these calls, and what happens inside them\n"	\
	"  --hide SPEC           not these calls, nor what happens inside them\n"	\
	"  --collapse SPEC       these calls, but not what happens inside them\n"	\
	"  --no-irqs             nothing that happens in an interrupt\n"		\
	"  --depth N             only N levels of calls\n"				\
	"  --slower-than TIME    only the calls that took this long, as in 5ms\n"	\
	"  --task NAME|TID       only these tasks\n"					\
	"  --comm GLOB           only the tasks with these names\n"			\
	"  --pid PID             only the threads of this process\n"			\
	"  --tid TID             only this thread\n"					\
	"  --cpu LIST            only events on these CPUs, as in 0,2-3\n"		\
	"  --time [FROM],[TO]    only events between these timestamps; +5ms counts\n"	\
	"                        from the first event\n"
/* clang-format on */

/* Ignores an option that is not its own, and exits if the value is wrong. */
void reading_option(struct reading *reading, int option);
/* Repeats the recorder's warnings. */
struct trace *reading_open(struct reading *reading, const char *path);
int reading_close(struct trace *trace);
void reading_free(struct reading *reading);

#endif
