/* SPDX-License-Identifier: GPL-2.0 */
/* From specs on a command line to probes in the module, for the verbs that do that. */
#ifndef CMD_PROBING_H
#define CMD_PROBING_H

#include "cmd/cmd.h"
#include "kernel/device.h"
#include "kernel/prototypes.h"
#include "kernel/shapes.h"
#include "lang/select.h"

struct probing {
	/* From the options. */
	struct script script;
	struct specs exclusions;
	enum fbtrace_engine engine;
	bool no_args, path, counts_levels;
	u32 table_size;
	struct compiler compiler; /* with the string size and --slower-than */

	struct device device;
	struct symbols symbols;
	struct prototypes prototypes;
	struct shapes shapes;
	struct world world;
	struct selection selection;
	bool is_sequel; /* the script has been sent, and this is for a module that came later */
	struct specs around_paths; /* the functions themselves */
};

/* clang-format off */
#define PROBING_LETTERS "s:x:"
#define PROBING_OPTIONS						\
	{ "script", required_argument, NULL, 's' },		\
	{ "exclude", required_argument, NULL, 'x' },		\
	{ "engine", required_argument, NULL, OPTION_ENGINE },	\
	{ "no-args", no_argument, NULL, OPTION_NO_ARGS },	\
	{ "path", no_argument, NULL, OPTION_PATH },		\
	{ "strsize", required_argument, NULL, OPTION_STRSIZE },	\
	{ "aggsize", required_argument, NULL, OPTION_AGGSIZE }

#define PROBING_HELP									\
	"  -s, --script FILE     read clauses from FILE\n"				\
	"  -x, --exclude SPEC    leave these functions out\n"				\
	"  --engine E            auto (the default), int3, lock or jump\n"		\
	"  --no-args             do not record arguments and call sites\n"		\
	"  --path                record each edge of :branch probes, and the calls\n"	\
	"                        around them, as well as counting\n"			\
	"  --strsize N           read strings up to N bytes, at most 4096 (256)\n"	\
	"  --aggsize SIZE        set this much aside for aggregations on each CPU,\n"	\
	"                        and never grow past it\n"
/* clang-format on */

/* These exit if the text is wrong. The last ignores an option that is not its own. */
void probing_parse(struct specs *specs, const char *text);
void probing_parse_clauses(struct probing *probing, const char *text);
void probing_option(struct probing *probing, const struct verb *verb, int option);

static inline bool probing_has_graph(const struct probing *probing)
{
	return script_count(&probing->script, true);
}

int probing_open(struct probing *probing, bool standing);
int probing_select(struct probing *probing);
/* Has the module give its verdict on every choice, and changes nothing. */
int probing_survey(struct probing *probing, struct probes *probes);
/* Adds what every spec can have, or nothing. With @dry_run, only describes that. */
int probing_add(struct probing *probing, struct probes *dry_run);
/* Gives a module that is loading what the globs mean in it. */
void probing_extend(void *probing, const struct object *module);
void probing_close(struct probing *probing);

/* Turning choices into requests: requests.c. */
void requests_begin(struct probing *probing);
bool clause_suits_symbol(void *probing, const struct use *use, const struct spec *spec,
			 const struct symbol *symbol);
int explain_unsuited(struct probing *probing, const struct clause *clause,
		     const struct match *match);
int request_choice(struct probing *probing, const struct choice *choice,
		   struct fbtrace_request *request);
/* @description must outlive the batch. */
void request_script(const struct probing *probing, struct batch *batch, struct text *description);

/* For the instructions that were refused: nearest.c. */
#define NEAREST_REACH 32
void find_nearest_instructions(struct probing *probing);

/* Says on standard error what the answers mean: notes.c. */
int explain_refusals(const struct selection *selection, const struct match *match);
void note_surprises(const struct selection *selection);
void note_late_surprises(const struct selection *selection);

#endif
