/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Clauses, from command lines and from files:
 *
 *	SPEC[, SPEC]... [/PREDICATE/] [{ ACTION; ... }]
 */
#ifndef LANG_SCRIPT_H
#define LANG_SCRIPT_H

#include "lang/preprocess.h"
#include "lang/syntax.h"

/* These add clauses, or point at the line and column of the first error. */
int script_parse(struct script *script, const char *text);
int script_parse_roots(struct script *script, const char *text);
/* @preprocessor may be NULL. */
int script_parse_file(struct script *script, const char *path,
		      const struct preprocessor *preprocessor);
/* Makes the checks that must wait for the last text. */
int script_complete(const struct script *script);
PRINTF(3) int script_fail(const struct script *script, const char *at, const char *format, ...);

bool script_has_user_probes(const struct script *script);
bool script_has_user_roots(const struct script *script);
/* If not, it has only those, BEGIN, END, ERROR and ticks, and needs no module. */
bool script_needs_kernel(const struct script *script);
/* How many of its clauses are roots, or are not. */
size_t script_count(const struct script *script, bool roots);
void script_free(struct script *script);

#endif
