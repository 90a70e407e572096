// SPDX-License-Identifier: GPL-2.0
#include "view/top.h"
#include "base/json.h"
#include "base/terminal.h"
#include "base/units.h"
#include "trace/rows.h"

#define NUMBERS_WIDTH 51

struct top_line {
	char *label, *module, *name;
	u64 calls, time; /* since the start */
	u64 recent_calls, recent_time, elapsed;
};

static char *next_name(struct fields *key)
{
	const struct fbtrace_field *field = fields_next_value(key);

	return field ? xstrndup((const char *)field->data, field->size) : xstrdup("?");
}

static struct top_line *line_of(struct top *top, struct fields key)
{
	char *module = next_name(&key), *name = next_name(&key);
	struct text label = {};
	struct top_line *line;

	text_add_label(&label, module, name, strlen(name), 0);
	text_string(&label);
	line = map_get_name(&top->by_label, label.data, label.length);
	if (line) {
		free(module);
		free(name);
		text_free(&label);
		return line;
	}
	line = xzalloc(sizeof(*line));
	*line = (struct top_line){ .label = label.data, .module = module, .name = name };
	map_set_name(&top->by_label, label.data, label.length, line);
	*vec_add(&top->lines) = line;
	return line;
}

void top_update(struct top *top, struct trace *trace, u64 elapsed_ns)
{
	struct rows rows = rows_gather(trace);

	vec_for_each(row, &rows.list) {
		struct top_line *line = line_of(top, (*row)->key);

		line->recent_calls = (*row)->count - line->calls;
		line->recent_time = (u64)(*row)->total - line->time;
		line->elapsed = elapsed_ns ?: 1;
		line->calls = (*row)->count;
		line->time = (u64)(*row)->total;
	}
	rows_free(&rows);
}

static int busiest_first(const void *a, const void *b, void *by_calls)
{
	const struct top_line *x = *(struct top_line *const *)a, *y = *(struct top_line *const *)b;
	u64 first = *(bool *)by_calls ? x->recent_calls : x->recent_time;
	u64 second = *(bool *)by_calls ? y->recent_calls : y->recent_time;

	return first != second ? (first < second) - (first > second) : strcmp(x->label, y->label);
}

static void sort_lines(struct top *top)
{
	if (top->lines.count)
		qsort_r(top->lines.items, top->lines.count, sizeof(struct top_line *),
			busiest_first, &top->by_calls);
}

static u64 per_second(const struct top_line *line, u64 amount)
{
	return (u64)((double)amount * NSEC_PER_SEC / (double)line->elapsed + 0.5);
}

void top_draw(struct top *top, struct text *text, unsigned int width, unsigned int height)
{
	int name_width = width > NUMBERS_WIDTH + 8 ? (int)width - NUMBERS_WIDTH - 1 : 8;

	sort_lines(top);
	text_add_colour(text, COLOUR_HEADING);
	text_addf(text, "%10s %12s %12s %12s  %s", "CALLS/S", "TIME/S", "AVERAGE", "CALLS",
		  "FUNCTION");
	text_add_colour(text, COLOUR_NORMAL);
	text_add_char(text, '\n');
	for (size_t i = 0; i < top->lines.count && (!height || i + 1 < height); i++) {
		const struct top_line *line = top->lines.items[i];

		text_addf(text, "%10llu ", per_second(line, line->recent_calls));
		text_add_duration(text, per_second(line, line->recent_time), 12);
		text_add_char(text, ' ');
		text_add_duration(text, line->recent_time / (line->recent_calls ?: 1), 12);
		text_addf(text, " %12llu  %.*s\n", line->calls, name_width, line->label);
	}
}

void top_json(struct top *top, struct text *text)
{
	sort_lines(top);
	vec_for_each(entry, &top->lines) {
		const struct top_line *line = *entry;

		if (!line->recent_calls)
			continue;
		json_begin(text);
		json_string(text, "module", line->module);
		json_string(text, "func", line->name);
		json_unsigned(text, "calls", line->recent_calls);
		json_unsigned(text, "total", line->recent_time);
		json_unsigned(text, "interval", line->elapsed);
		json_end_line(text);
	}
}

void top_free(struct top *top)
{
	vec_for_each(line, &top->lines) {
		free((*line)->label);
		free((*line)->module);
		free((*line)->name);
		free(*line);
	}
	free(top->lines.items);
	map_free(&top->by_label);
}
