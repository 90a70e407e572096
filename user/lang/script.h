/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Clauses, from command lines and from files:
 *
 *	SPEC[, SPEC]... [/PREDICATE/] [{ ACTION; ... }]
 */
#ifndef LANG_SCRIPT_H
#define LANG_SCRIPT_H

#include "lang/spec.h"
#include "trace/outputs.h"

struct clause {
	/* Where the clause runs: with a body, a bare function has been narrowed to one point. */
	struct specs specs;
	struct body *body; /* NULL if it has no predicate and no action */
	bool is_root; /* its functions open a graph, where its predicate holds */
};

/* All zeroes is an empty one. */
struct script {
	VEC(struct clause *) clauses;
	VEC(struct output) outputs; /* all uses of one aggregation share a number */
	u32 flags; /* FBTRACE_SCRIPT_* */
	bool takes_snapshots;
	bool quiet; /* #pragma D option quiet */
	unsigned int string_size; /* #pragma D option strsize=N; 0 if not given */
	struct script_texts *inputs; /* for messages */
};

/* These add clauses, or point at the line and column of the first error. */
int script_parse(struct script *script, const char *text);
int script_parse_roots(struct script *script, const char *text);
int script_parse_file(struct script *script, const char *path);
/* How many of its clauses are roots, or are not. */
size_t script_count(const struct script *script, bool roots);
void script_free(struct script *script);

#endif
