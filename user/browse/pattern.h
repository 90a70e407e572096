/* SPDX-License-Identifier: GPL-2.0 */
/* What the user searches for: an extended regular expression. Only a capital makes case matter. */
#ifndef BROWSE_PATTERN_H
#define BROWSE_PATTERN_H

#include <regex.h>

#include "browse/line.h"

/* All zeroes matches nothing. */
struct pattern {
	char *source;
	bool ignores_case, is_literal;
	regex_t regex; /* unless it is literal */
	struct text plain;
};

/* Keeps the old one, and says why in @error, if @source is wrong. */
bool pattern_set(struct pattern *pattern, const char *source, struct text *error);
void pattern_free(struct pattern *pattern);

/* The first match in @string that starts at @from or later. */
bool pattern_find(const struct pattern *pattern, const char *string, size_t from,
		  regmatch_t *match);
/* Looks past the margin, and not at the colours. */
bool pattern_matches(struct pattern *pattern, struct line *line);

#endif
