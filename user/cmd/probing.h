/* SPDX-License-Identifier: GPL-2.0 */
/* From specs on a command line to probes in the module, for the verbs that do that. */
#ifndef CMD_PROBING_H
#define CMD_PROBING_H

#include "kernel/device.h"
#include "kernel/prototypes.h"
#include "lang/select.h"

struct probing {
	/* From the options. */
	struct specs specs, exclusions, roots;
	enum fbtrace_engine engine;
	bool no_args;

	struct device device;
	struct symbols symbols;
	struct prototypes prototypes;
	struct selection selection;
};

/* Exits if the text is not a list of specs. */
void probing_parse(struct specs *specs, const char *text);

int probing_open(struct probing *probing, bool standing);
int probing_select(struct probing *probing);
/* Has the module give its verdict on every choice, and changes nothing. */
int probing_survey(struct probing *probing, struct probes *probes);
/* Adds what every spec can have, or nothing. With @dry_run, only describes that. */
int probing_add(struct probing *probing, struct probes *dry_run);
void probing_close(struct probing *probing);

/* Says on standard error what the answers mean: notes.c. */
int explain_refusals(const struct selection *selection, const struct match *match);
void note_surprises(const struct selection *selection);

#endif
