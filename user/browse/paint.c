// SPDX-License-Identifier: GPL-2.0
#include <wchar.h>

#include "base/utf8.h"
#include "browse/paint.h"

#define ELLIPSIS "..."

/* A character, and the marks that combine with it. */
struct cell {
	wchar_t characters[CCHARW_MAX + 1];
	unsigned int width;
	attr_t attributes;
	size_t offset; /* in the line */
	size_t plain_offset; /* in what a pattern sees */
};

struct cells {
	VEC(struct cell) list;
	struct text plain;
};

static attr_t attributes_of(const char *code)
{
	switch (strtoul(code + strlen("\033["), NULL, 10)) {
	case 1:
		return A_BOLD;
	case 2:
		return A_DIM;
	case 31:
		return COLOR_PAIR(PAIR_TROUBLE);
	default:
		return A_NORMAL;
	}
}

static void add_cell(struct cells *cells, struct cell cell, wchar_t character, unsigned int width)
{
	cell.characters[0] = character;
	cell.width = width;
	*vec_add(&cells->list) = cell;
}

static bool combine(struct cells *cells, wchar_t mark)
{
	wchar_t *characters;

	if (!cells->list.count)
		return false;
	characters = cells->list.items[cells->list.count - 1].characters;
	if (wcslen(characters) == CCHARW_MAX)
		return false;
	characters[wcslen(characters)] = mark;
	return true;
}

/* Terminals disagree on the width of these, and one that is wrong shifts the rest of the row. */
static bool is_invisible(u32 code)
{
	return code == 0xad || (code >= 0x200b && code <= 0x200f) ||
	       (code >= 0x2060 && code <= 0x206f) || (code >= 0xfe00 && code <= 0xfe0f) ||
	       code == 0xfeff;
}

/* Returns how many bytes it took. What the locale cannot show becomes \xNN. */
static size_t add_character(struct cells *cells, struct cell cell, const char *at)
{
	u32 code = (u8)*at;
	size_t size = code < 0x80 ? 1 : decode_utf8((const u8 *)at, strnlen(at, 4), &code);
	bool is_safe = size == 1 ? code >= ' ' && code < 0x7f :
				   size && !is_control(code) && !is_invisible(code);
	int width = is_safe ? wcwidth((wchar_t)code) : -1;
	char escape[sizeof("\\xNN")];

	if (width > 0)
		add_cell(cells, cell, (wchar_t)code, width);
	if (width > 0 || (!width && combine(cells, (wchar_t)code)))
		return size;
	snprintf(escape, sizeof(escape), "\\x%02x", (u8)*at);
	for (const char *c = escape; *c; c++)
		add_cell(cells, cell, *c, 1);
	return 1;
}

static void cut_into_cells(struct cells *cells, struct line *line)
{
	const char *string = text_string(&line->text);
	struct cell cell = {};

	while (string[cell.offset]) {
		const char *at = string + cell.offset;
		size_t size = colour_code_length(at);

		if (size) {
			cell.attributes = attributes_of(at);
		} else {
			cell.plain_offset = cells->plain.length;
			size = add_character(cells, cell, at);
			if (cell.offset >= line->margin)
				text_add_bytes(&cells->plain, at, size);
		}
		cell.offset += size;
	}
}

static void highlight(struct cells *cells, size_t margin, const struct pattern *pattern)
{
	const char *plain = text_string(&cells->plain);
	regmatch_t match = {};

	vec_for_each(cell, &cells->list) {
		regoff_t at = (regoff_t)cell->plain_offset;

		if (cell->offset < margin)
			continue;
		if (at >= match.rm_eo && !pattern_find(pattern, plain, at, &match))
			return;
		if (at >= match.rm_so && at < match.rm_eo)
			cell->attributes |= A_REVERSE;
	}
}

static size_t width_between(const struct cells *cells, size_t start, size_t end)
{
	size_t width = 0;

	vec_for_each(cell, &cells->list)
		width += cell->offset >= start && cell->offset < end ? cell->width : 0;
	return width;
}

/* Takes @excess columns off the end of the spare part, so that a call's result stays in sight. */
static void elide(struct cells *cells, const struct line *line, size_t excess)
{
	size_t dots = strlen(ELLIPSIS), width = width_between(cells, line->spare, line->spare_end);
	size_t kept = width > excess + dots ? width - excess - dots : 0, column = 0;

	if (width <= dots)
		return;
	vec_for_each(cell, &cells->list) {
		if (cell->offset < line->spare || cell->offset >= line->spare_end)
			continue;
		column += cell->width;
		if (column <= kept)
			continue;
		*cell = (struct cell){ L".", dots > 0, cell->attributes, cell->offset };
		dots -= cell->width;
	}
}

static void put_cell(int y, int x, const struct cell *cell, attr_t row)
{
	/* A match in the selected row must differ from the row. */
	attr_t attributes = row & A_REVERSE ? (cell->attributes & ~A_DIM) ^ row :
					      cell->attributes | row;
	cchar_t character;

	setcchar(&character, cell->characters, attributes & ~A_COLOR, PAIR_NUMBER(attributes),
		 NULL);
	mvadd_wch(y, x, &character);
}

size_t paint_line(int y, struct line *line, struct brush brush)
{
	size_t width, x = 0, skipped = 0, columns = COLS;
	struct cells cells = {};

	cut_into_cells(&cells, line);
	if (brush.pattern)
		highlight(&cells, line->margin, brush.pattern);
	width = width_between(&cells, 0, line->text.length);
	if (width > columns && !brush.shift)
		elide(&cells, line, width - columns);

	mvhline(y, 0, ' ' | brush.attributes, COLS);
	vec_for_each(cell, &cells.list) {
		if (cell->offset >= line->margin && skipped < brush.shift) {
			skipped += cell->width;
			x += skipped > brush.shift; /* half of a wide character */
			continue;
		}
		if (x + cell->width > columns) {
			mvaddch(y, COLS - 1, '>' | (brush.attributes ^ A_REVERSE));
			break;
		}
		if (cell->width)
			put_cell(y, (int)x, cell, brush.attributes);
		x += cell->width;
	}
	free(cells.list.items);
	text_free(&cells.plain);
	return width;
}
