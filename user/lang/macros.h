/* SPDX-License-Identifier: GPL-2.0 */
/* D's macro variables: $1, $$1, $pid and the like. */
#ifndef LANG_MACROS_H
#define LANG_MACROS_H

#include "base/text.h"

/* Set the first part and zero the rest. */
struct macros {
	VEC(const char *) arguments; /* from $1 */
	const char *name; /* $0 */

	bool have_defaults; /* #pragma D option defaultargs */
	bool may_be_unused; /* argref */
	bool any_is_used;
	u64 used; /* a bit for each of the first arguments */
};

/* Of the one that starts at this dollar sign. */
size_t macro_length(const char *at);
/* Adds its value to @text, or returns false. */
bool macro_expand(struct macros *macros, const char *at, struct text *text);
/* Returns an argument that no script has used, or NULL. */
const char *macros_find_unused(const struct macros *macros);

#endif
