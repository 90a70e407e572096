// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"
#include "lang/source.h"

/* How many bytes of a long line are shown on each side of the caret. */
#define CONTEXT 70

static bool continues_character(char c)
{
	return ((u8)c & 0xc0) == 0x80;
}

static size_t count_characters(const char *start, const char *end)
{
	size_t count = 0;

	for (; start < end; start++)
		count += !continues_character(*start);
	return count;
}

static const char *start_of_line(const struct source *source, const char *at)
{
	while (at > source->text && at[-1] != '\n')
		at--;
	return at;
}

static char *locate(const struct source *source, const char *at, const char *message)
{
	size_t line = 1;

	for (const char *c = source->text; c < at; c++)
		line += *c == '\n';
	return xasprintf("%s:%zu:%zu: %s", source->origin, line,
			 count_characters(start_of_line(source, at), at) + 1, message);
}

/* Escapes here rather than in note(), so that the caret can allow for it. */
static void add_excerpt(struct text *text, const char *start, size_t length)
{
	char *copy = xstrndup(start, length);

	for (char *tab = copy; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	text_add_printable(text, copy, length);
	free(copy);
}

static void show_line(const struct source *source, const char *at)
{
	const char *start = start_of_line(source, at);
	size_t rest = strcspn(at, "\r\n"), column;
	struct text line = {};

	text_add(&line, "  ");
	if (at - start > CONTEXT) {
		start = at - CONTEXT;
		text_add(&line, "...");
	}
	add_excerpt(&line, start, at - start);
	column = count_characters(line.data, line.data + line.length);
	add_excerpt(&line, at, rest > CONTEXT ? CONTEXT : rest);
	note("%s%s", text_string(&line), rest > CONTEXT ? "..." : "");
	note("%*s^", (int)column, "");
	text_free(&line);
}

void source_vfail(const struct source *source, const char *at, const char *format, va_list args)
{
	char message[1024], *located;

	vsnprintf(message, sizeof(message), format, args);
	located = locate(source, at, message);
	fail("%s", located);
	free(located);
	show_line(source, at);
}

void source_warn(const struct source *source, const char *at, const char *message)
{
	char *located = locate(source, at, message);

	warning("%s", located);
	free(located);
	show_line(source, at);
}

void source_point(const struct source *source, const char *at, const char *message)
{
	char *located = locate(source, at, message);

	note("%s", located);
	free(located);
	show_line(source, at);
}
