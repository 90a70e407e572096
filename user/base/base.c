// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>

#include "base/base.h"
#include "base/terminal.h"
#include "base/text.h"

static void say(const char *prefix, const char *format, va_list args)
{
	struct text line = {};
	char message[4096];

	vsnprintf(message, sizeof(message), format, args);
	text_add(&line, prefix);
	text_add_printable(&line, message, strlen(message));
	text_add_char(&line, '\n');

	progress_clear();
	fflush(stdout);
	text_flush(&line, stderr);
	text_free(&line);
}

void note(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say("fbtrace: ", format, args);
	va_end(args);
}

void warning(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say("fbtrace: warning: ", format, args);
	va_end(args);
}

int fail(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say("fbtrace: error: ", format, args);
	va_end(args);
	return -1;
}

static void *checked(void *memory)
{
	if (!memory) {
		fputs("fbtrace: error: out of memory\n", stderr);
		exit(EXIT_FAILURE);
	}
	return memory;
}

void *xzalloc(size_t size)
{
	return checked(calloc(1, size ?: 1));
}

void *xrealloc(void *memory, size_t count, size_t size)
{
	return checked(reallocarray(memory, count ?: 1, size));
}

char *xstrdup(const char *string)
{
	return checked(strdup(string));
}

char *xstrndup(const char *string, size_t length)
{
	return checked(strndup(string, length));
}

char *xasprintf(const char *format, ...)
{
	char *string;
	va_list args;

	va_start(args, format);
	if (vasprintf(&string, format, args) < 0)
		string = NULL;
	va_end(args);
	return checked(string);
}

void *vec_grow(void *items, size_t *capacity, size_t size)
{
	*capacity = *capacity ? *capacity * 2 : 4;
	return xrealloc(items, *capacity, size);
}
