// SPDX-License-Identifier: GPL-2.0
#include "browse/pattern.h"

void pattern_free(struct pattern *pattern)
{
	if (pattern->source && !pattern->is_literal)
		regfree(&pattern->regex);
	free(pattern->source);
	text_free(&pattern->plain);
	*pattern = (struct pattern){};
}

bool pattern_set(struct pattern *pattern, const char *source, struct text *error)
{
	/* Most are a name, which is found many times as fast without regexec(). */
	struct pattern new = {
		.ignores_case = !strpbrk(source, "ABCDEFGHIJKLMNOPQRSTUVWXYZ"),
		.is_literal = !strpbrk(source, "\\^$.[|()*+?{"),
	};
	int flags = REG_EXTENDED | (new.ignores_case ? REG_ICASE : 0);
	int code = new.is_literal ? 0 : regcomp(&new.regex, source, flags);
	char reason[128];

	if (code) {
		regerror(code, &new.regex, reason, sizeof(reason));
		text_addf(error, "Bad pattern: %s", reason);
		return false;
	}
	new.source = xstrdup(source);
	pattern_free(pattern);
	*pattern = new;
	return true;
}

bool pattern_find(const struct pattern *pattern, const char *string, size_t from, regmatch_t *match)
{
	const char *found;

	if (!pattern->source)
		return false;
	if (pattern->is_literal) {
		found = pattern->ignores_case ? strcasestr(string + from, pattern->source) :
						strstr(string + from, pattern->source);
		if (!found)
			return false;
		match->rm_so = found - string;
		match->rm_eo = match->rm_so + strlen(pattern->source);
		return true;
	}
	if (regexec(&pattern->regex, string + from, 1, match, from ? REG_NOTBOL : 0))
		return false;
	match->rm_so += from;
	match->rm_eo += from;
	return true;
}

bool pattern_matches(struct pattern *pattern, struct line *line)
{
	const char *at = text_string(&line->text) + line->margin, *code;
	regmatch_t match;

	pattern->plain.length = 0;
	while ((code = strchr(at, '\033'))) {
		text_add_bytes(&pattern->plain, at, code - at);
		at = code + (colour_code_length(code) ?: 1);
	}
	text_add(&pattern->plain, at);
	return pattern_find(pattern, text_string(&pattern->plain), 0, &match);
}
