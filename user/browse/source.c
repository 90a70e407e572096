// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>

#include "base/terminal.h"
#include "browse/display.h"
#include "browse/source.h"
#include "browse/wording.h"
#include "view/file_line.h"
#include "view/words.h"

#define CONTEXT_LINES 3

/* Takes @path. Debug info can name anything, and opening a pipe or a device may never end. */
static char *if_regular(char *path)
{
	struct stat status;

	if (!stat(path, &status) && S_ISREG(status.st_mode) && status.st_size)
		return path;
	free(path);
	return NULL;
}

static char *find_file(const struct trace *trace, const struct source_places *places,
		       const char *name)
{
	static const char *const trees[] = { "source", "build" };
	const char *release = trace_info(trace, "kernel");
	char *path = NULL;

	vec_for_each(place, &places->list)
		path = path ?: if_regular(xasprintf("%s/%s", *place, name));
	for (size_t i = 0; release && i < ARRAY_SIZE(trees); i++)
		path = path  ?:
			       if_regular(
				       xasprintf("/lib/modules/%s/%s/%s", release, trees[i], name));
	return path ?: if_regular(xstrdup(name));
}

static void add_excerpt(struct text *text, const char *path, unsigned int wanted)
{
	FILE *file = fopen(path, "re");
	char *line = NULL;
	size_t size = 0;

	text_add(text, file ? "  from " : "  cannot read ");
	text_add_printable(text, path, strlen(path));
	text_add_char(text, '\n');
	if (!file)
		return;
	for (u64 number = 1;
	     number <= (u64)wanted + CONTEXT_LINES && getline(&line, &size, file) > 0; number++) {
		if (number + CONTEXT_LINES < wanted)
			continue;
		line[strcspn(line, "\r\n")] = '\0';
		text_add_colour(text, number == wanted ? COLOUR_HEADING : COLOUR_NORMAL);
		text_addf(text, "%c %5llu  ", number == wanted ? '>' : ' ', number);
		text_add_untabbed(text, line);
		text_add_char(text, '\n');
	}
	free(line);
	fclose(file);
}

static void add_site(struct text *text, const struct trace *trace, const struct site *site,
		     struct line_table *lines, const struct source_places *places)
{
	struct file_line line;
	char *path;

	text_add_char(text, '\n');
	text_add(text, site->probe_kind == FBTRACE_KIND_ENTRY  ? "Entry at " :
		       site->probe_kind == FBTRACE_KIND_RETURN ? "Return at " :
								 "At ");
	text_add(text, site->function->label);
	text_add_offset(text, site->offset);
	if (!line_table_find(lines, site->function, site->offset, &line)) {
		text_add(text, "\n  no line is known; --debug-dir says where the debug info is\n");
		return;
	}
	text_add_file_line(text, lines, site);
	text_add_char(text, '\n');
	path = find_file(trace, places, line.file);
	if (path)
		add_excerpt(text, path, line.line);
	else
		text_add(text,
			 "  the file was not found; --debug-dir may also name a source tree\n");
	free(path);
}

/* Breaks it between arguments, so that all of them are in sight. */
static void add_wrapped(struct text *text, const char *call)
{
	size_t start = text->length;

	while (*call) {
		const char *comma = strstr(call, ", ");
		size_t length = comma ? comma - call + strlen(", ") : strlen(call);

		if (text->length > start && text->length - start + length > (size_t)COLS) {
			text_add_char(text, '\n');
			start = text->length;
			text_add(text, "    ");
		}
		text_add_bytes(text, call, length);
		call += length;
	}
	text_add_char(text, '\n');
}

void text_add_source(struct text *text, struct index *index, u64 position, struct line_table *lines,
		     const struct source_places *places)
{
	u64 end = store_other_end(index->store, position);
	const struct site *exit_site = store_node(index->store, end)->site;
	struct line line = {};

	line_add_node(&line, index, position, true);
	add_wrapped(text, text_string(&line.text));
	text_free(&line.text);
	add_site(text, index->trace, store_node(index->store, position)->site, lines, places);
	if (end != position && exit_site && exit_site->probe_kind == FBTRACE_KIND_RETURN)
		add_site(text, index->trace, exit_site, lines, places);
}
