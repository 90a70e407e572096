// SPDX-License-Identifier: GPL-2.0
/* The rest of libiberty has names that are ours too, and these two functions need none of it. */
#define LIBIBERTY_H
#include <stddef.h>

#include <libiberty/demangle.h>

#include "base/demangle.h"

/* The work can grow much faster than the name. */
#define MAX_MANGLED 4096

/* Rust's older scheme has dots inside the name too, but only in pairs or before its last 'E'. */
static size_t length_without_suffix(const char *symbol)
{
	const char *hash = strstr(symbol, "17h");

	return (hash ? (size_t)(hash - symbol) : 0) + strcspn(hash ?: symbol, ".");
}

static void add_piece(const char *piece, size_t length, void *text)
{
	text_add_bytes(text, piece, length);
}

void text_add_demangled(struct text *text, const char *symbol)
{
	size_t length = length_without_suffix(symbol), start = text->length;
	bool is_done = false;

	if (symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R') && length <= MAX_MANGLED) {
		char *mangled = xstrndup(symbol, length);

		is_done = rust_demangle_callback(mangled, 0, add_piece, text);
		text->length = is_done ? text->length : start;
		is_done = is_done ||
			  cplus_demangle_v3_callback(mangled, DMGL_ANSI, add_piece, text);
		text->length = is_done ? text->length : start;
		free(mangled);
	}
	text_add(text, is_done ? symbol + length : symbol);
}
