// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"
#include "lang/script_text.h"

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

static const char *start_of_line(const struct script_text *input, const char *at)
{
	while (at > input->text && at[-1] != '\n')
		at--;
	return at;
}

static char *locate(const struct script_text *input, const char *at, const char *message)
{
	const char *last = start_of_line(input, at), *origin = input->origin;
	size_t line = 1, length = strlen(origin);

	for (const char *c = input->text; c < last; c = strchr(c, '\n') + 1) {
		char *name;

		line++;
		if (!is_line_marker(c))
			continue;
		line = strtoul(c + 2, &name, 10);
		origin = name + strspn(name, " \"");
		length = strcspn(origin, "\"\n");
	}
	return xasprintf("%.*s:%zu:%zu: %s", (int)length, origin, line,
			 count_characters(last, at) + 1, message);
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

static void show_line(const struct script_text *input, const char *at)
{
	const char *start = start_of_line(input, at);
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

void script_text_vfail(const struct script_text *input, const char *at, const char *format,
		       va_list args)
{
	char message[1024], *located;

	vsnprintf(message, sizeof(message), format, args);
	located = locate(input, at, message);
	fail("%s", located);
	free(located);
	show_line(input, at);
}

void script_text_warn(const struct script_text *input, const char *at, const char *message)
{
	char *located = locate(input, at, message);

	warning("%s", located);
	free(located);
	show_line(input, at);
}

void script_text_point(const struct script_text *input, const char *at, const char *message)
{
	char *located = locate(input, at, message);

	note("%s", located);
	free(located);
	show_line(input, at);
}
