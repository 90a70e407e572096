/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Clauses, from command lines and from files:
 *
 *	SPEC[, SPEC]... [/PREDICATE/] [{ ACTION; ... }]
 */
#ifndef LANG_SCRIPT_H
#define LANG_SCRIPT_H

#include "lang/syntax.h"

/* These add clauses, or point at the line and column of the first error. */
int script_parse(struct script *script, const char *text);
int script_parse_roots(struct script *script, const char *text);
int script_parse_file(struct script *script, const char *path);
/* How many of its clauses are roots, or are not. */
size_t script_count(const struct script *script, bool roots);
void script_free(struct script *script);

#endif
