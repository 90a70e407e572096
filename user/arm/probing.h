/* SPDX-License-Identifier: GPL-2.0 */
/* From specs and clauses to probes in the module. */
#ifndef ARM_PROBING_H
#define ARM_PROBING_H

#include <pthread.h>

#include "arm/requests.h"

/* The probes of processes. Their specs are checked in their turn, as variables get their types in order. */
struct other_probes {
	int (*select)(void *data, const struct spec *spec);
	void *data;
};

/* Set the first part, and that of @requests, and zero the rest. */
struct probing {
	struct script script;
	struct specs exclusions;
	enum fbtrace_engine engine;
	bool path, counts_levels;
	const struct other_probes *other; /* or NULL */
	pthread_mutex_t lock; /* of the script, once it is recording */

	struct requests requests;
	struct device device;
	struct symbols symbols;
	struct symbols by_provider[FBTRACE_PROVIDERS]; /* are read as they are needed */
	struct selection selection;
	struct specs around_paths; /* the functions themselves */
};

static inline bool probing_has_graph(const struct probing *probing)
{
	return script_count(&probing->script, true);
}

int probing_open(struct probing *probing, bool standing);
/* For a script that the tool runs alone. Its timers can be selected and compiled, and no more. */
void probing_open_alone(struct probing *probing);
int probing_select(struct probing *probing);
/* Has the module answer every choice, and explains no refusal. With @dry_run, adds none. */
int probing_submit(struct probing *probing, struct probes *dry_run);
/* Adds what every spec can have, or nothing. With @dry_run, only describes that. */
int probing_add(struct probing *probing, struct probes *dry_run);
/* Gives a module that is loading what the globs mean in it. */
void probing_extend(struct probing *probing, const struct object *module);
void probing_close(struct probing *probing);

#endif
