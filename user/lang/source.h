/* SPDX-License-Identifier: GPL-2.0 */
/* The texts that clauses came from, and messages that point into them. */
#ifndef LANG_SOURCE_H
#define LANG_SOURCE_H

#include <stdarg.h>

#include "base/base.h"

struct source {
	char *origin;
	char *text;
};

struct sources {
	VEC(struct source *) list;
	size_t actions; /* in all of them */
};

/* @at points into the source's text. */
void source_vfail(const struct source *source, const char *at, const char *format, va_list args);
void source_warn(const struct source *source, const char *at, const char *message);
/* Follows a message that did not say where. */
void source_point(const struct source *source, const char *at, const char *message);

#endif
