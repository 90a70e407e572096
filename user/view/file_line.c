// SPDX-License-Identifier: GPL-2.0
#include "view/file_line.h"
#include "base/json.h"

static void add_place(struct text *text, const char *file, unsigned int line)
{
	text_add_printable(text, file, strlen(file));
	text_addf(text, ":%u", line);
}

bool text_add_file_line(struct text *text, struct line_table *lines, const struct site *site)
{
	struct file_line line;

	if (!line_table_find(lines, site->function, site->offset, &line))
		return false;
	text_add_char(text, ' ');
	add_place(text, line.file, line.line);
	if (!line.inlined)
		return true;
	text_add(text, " (in ");
	text_add_printable(text, line.inlined, strlen(line.inlined));
	text_add(text, ", ");
	add_place(text, line.inlined_file, line.inlined_line);
	text_add_char(text, ')');
	return true;
}

void json_file_line(struct text *text, struct line_table *lines, const struct site *site)
{
	struct file_line line;

	if (!line_table_find(lines, site->function, site->offset, &line))
		return;
	json_string(text, "file", line.file);
	json_unsigned(text, "line", line.line);
	if (!line.inlined)
		return;
	json_key(text, "inlined");
	json_begin(text);
	json_string(text, "func", line.inlined);
	json_string(text, "file", line.inlined_file);
	json_unsigned(text, "line", line.inlined_line);
	text_add_char(text, '}');
}
