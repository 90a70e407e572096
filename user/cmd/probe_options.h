/* SPDX-License-Identifier: GPL-2.0 */
/* The options that say what to probe, for the verbs that have them. */
#ifndef CMD_PROBE_OPTIONS_H
#define CMD_PROBE_OPTIONS_H

#include "arm/probing.h"
#include "cmd/cmd.h"
#include "process/workload.h"

#define PID_LIMIT (1U << 22)

/* clang-format off */
#define PROBING_LETTERS "s:x:n:CD:U:I:"
#define PROBING_OPTIONS						\
	{ "script", required_argument, NULL, 's' },		\
	{ "exclude", required_argument, NULL, 'x' },		\
	{ "engine", required_argument, NULL, OPTION_ENGINE },	\
	{ "no-args", no_argument, NULL, OPTION_NO_ARGS },	\
	{ "names", no_argument, NULL, OPTION_NAMES },		\
	{ "path", no_argument, NULL, OPTION_PATH },		\
	{ "strsize", required_argument, NULL, OPTION_STRSIZE },	\
	{ "aggsize", required_argument, NULL, OPTION_AGGSIZE }

#define PROBING_HELP									\
	"  -s, --script FILE     read clauses from FILE\n"				\
	"  -n CLAUSE             one more clause, as dtrace takes it\n"			\
	"  -C                    pass each FILE through cpp, with any -D, -U and -I\n"	\
	"  -x, --exclude SPEC    leave these functions out\n"				\
	"  --engine E            auto (the default), int3, lock or jump\n"		\
	"  --no-args             do not record arguments and call sites\n"		\
	"  --names               record file, dentry and task arguments by name\n"	\
	"  --path                record each edge of :branch probes, and the calls\n"	\
	"                        around them, as well as counting\n"			\
	"  --strsize N           read strings up to N bytes, at most 4096 (256)\n"	\
	"  --aggsize SIZE        set this much aside for aggregations on each CPU,\n"	\
	"                        and never grow past it\n"
/* clang-format on */

enum text_kind {
	TEXT_CLAUSES,
	TEXT_ROOTS,
	TEXT_FILE,
	TEXT_OPERAND, /* clauses too, unless it is an argument of a script before it */
};

struct given_text {
	enum text_kind kind;
	const char *text;
};

/* The texts of a script, which wait for the options that follow them. All zeroes is none. */
struct script_texts {
	VEC(struct given_text) list;
	struct preprocessor preprocessor;
	bool preprocesses;
};

void script_texts_add(struct script_texts *texts, enum text_kind kind, const char *text);
/* Ignores an option that is not its own. */
void probing_option(struct probing *probing, struct script_texts *texts, const struct verb *verb,
		    int option);

/* For verbs whose operands are clauses: takes "-- COMMAND" off the end, and returns what is left. */
int take_command(struct workload *workload, int argc, char **argv);

/* These exit if the text is wrong. The last frees @texts. */
void probing_parse(struct specs *specs, const char *text);
void probing_parse_clauses(struct probing *probing, const char *text);
void probing_parse_texts(struct probing *probing, struct script_texts *texts,
			 const struct verb *verb);

#endif
