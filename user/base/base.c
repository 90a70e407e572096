// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>

#include "base/base.h"
#include "base/utf8.h"

static bool progress_shown;

void progress_show(const char *line)
{
	fprintf(stderr, "\r%s\033[K", line);
	progress_shown = true;
}

void progress_clear(void)
{
	if (progress_shown)
		fputs("\r\033[K", stderr);
	progress_shown = false;
}

static void say(const char *prefix, const char *format, va_list args)
{
	char message[4096], line[sizeof(message) * sizeof("\\xNN")], *end = stpcpy(line, prefix);

	vsnprintf(message, sizeof(message), format, args);
	for (const u8 *at = (const u8 *)message; *at;) {
		u32 code;
		size_t size = decode_utf8(at, strnlen((const char *)at, sizeof(code)), &code);

		if (size && !is_control(code)) {
			end = mempcpy(end, at, size);
			at += size;
		} else {
			end += sprintf(end, *at >= ' ' && *at < 0x7f ? "%c" : "\\x%02x", *at);
			at++;
		}
	}
	*end++ = '\n';

	progress_clear();
	fflush(stdout);
	fwrite(line, 1, end - line, stderr);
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
