/* SPDX-License-Identifier: GPL-2.0 */
/* The texts that clauses came from, and messages that point into them. */
#ifndef LANG_SCRIPT_TEXT_H
#define LANG_SCRIPT_TEXT_H

#include <stdarg.h>

#include "base/base.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct script_text {
	char *origin;
	char *text;
};

/* As the preprocessor leaves them: # 12 "file" */
static inline bool is_line_marker(const char *at)
{
	return at[0] == '#' && at[1] == ' ' && at[2] >= '0' && at[2] <= '9';
}

/* @at points into the text. */
void script_text_vfail(const struct script_text *input, const char *at, const char *format,
		       va_list args);
void script_text_warn(const struct script_text *input, const char *at, const char *message);
/* Follows a message that did not say where. */
void script_text_point(const struct script_text *input, const char *at, const char *message);

#endif
