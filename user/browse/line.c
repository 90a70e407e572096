// SPDX-License-Identifier: GPL-2.0
#include "browse/line.h"

#define TAB_WIDTH 8
#define MAX_LINE_BYTES 16384

void text_add_untabbed(struct text *text, const char *line)
{
	const char *end = line + strnlen(line, MAX_LINE_BYTES), *tab;
	size_t start = text->length;

	for (; (tab = memchr(line, '\t', end - line)); line = tab + 1) {
		text_add_printable(text, line, tab - line);
		text_add_spaces(text, TAB_WIDTH - (text->length - start) % TAB_WIDTH);
	}
	text_add_printable(text, line, end - line);
}
