// SPDX-License-Identifier: GPL-2.0
/* What a trace is and holds. The counts come from reading it all, so they are checked too. */
#include "base/json.h"
#include "base/units.h"
#include "trace/events.h"
#include "view/view.h"

#define KEY_WIDTH 12

struct counts {
	u64 kinds[EVENT_KINDS];
	u64 events, lost;
	u64 first, last;
};

static struct counts count_events(struct trace *trace)
{
	struct events *events = events_open(trace);
	const struct event *event;
	struct counts counts = {};

	while ((event = events_next(events))) {
		counts.kinds[event->kind]++;
		if (event->kind == EVENT_LOST)
			counts.lost += event->lost;
		if (!event_is_own(event) || (event_ends_call(event) && event->kind != EVENT_RETURN))
			continue;
		counts.events++;
		counts.first = counts.first ?: event->time;
		counts.last = event->time > counts.first ? event->time : counts.first;
	}
	events_close(events);
	return counts;
}

static bool is_warning(const struct info_item *item)
{
	return !strcmp(item->key, "warning");
}

static void add_json(struct text *text, const struct trace *trace, const struct counts *counts)
{
	json_begin(text);
	json_unsigned(text, "events", counts->events);
	json_unsigned(text, "lost", counts->lost);
	json_unsigned(text, "entries", counts->kinds[EVENT_ENTRY]);
	json_unsigned(text, "returns", counts->kinds[EVENT_RETURN]);
	json_unsigned(text, "missed", counts->kinds[EVENT_MISSED]);
	json_unsigned(text, "typed", counts->kinds[EVENT_TYPED]);
	json_unsigned(text, "functions", trace->catalog.functions.count);
	json_unsigned(text, "first", counts->first);
	json_unsigned(text, "last", counts->last);
	json_unsigned(text, "bytes", trace->size);
	json_unsigned(text, "version", trace->version);
	json_bool(text, "complete", trace->complete);
	json_unsigned(text, "damage", trace->damage);
	vec_for_each(item, &trace->info) {
		if (is_warning(item))
			continue;
		json_any_key(text, item->key);
		text_add_json(text, item->value, strlen(item->value));
	}

	json_key(text, "warnings");
	text_add_char(text, '[');
	vec_for_each(item, &trace->info) {
		if (!is_warning(item))
			continue;
		json_separate(text);
		text_add_json(text, item->value, strlen(item->value));
	}
	text_add_char(text, ']');
	json_end_line(text);
}

static void add_key(struct text *text, const char *key)
{
	size_t length = strlen(key);

	if (text->length)
		text_add_char(text, '\n');
	text_add_printable(text, key, length);
	text_add_spaces(text, length < KEY_WIDTH ? KEY_WIDTH - length : 1);
}

/* A module's name would not fit the column of keys, so it follows its build id. */
static void add_item(struct text *text, const struct info_item *item)
{
	size_t prefix = strlen(BUILD_ID_KEY);
	bool is_build_id = !strncmp(item->key, BUILD_ID_KEY, prefix);
	bool is_path = !strncmp(item->key, PATH_KEY, strlen(PATH_KEY));

	add_key(text, is_build_id ? "build_id" : is_path ? "path" : item->key);
	text_add_printable(text, item->value, strlen(item->value));
	if (is_build_id) {
		text_add_char(text, ' ');
		text_add_printable(text, item->key + prefix, strlen(item->key + prefix));
	}
}

static void add_table(struct text *text, const struct trace *trace, const struct counts *counts)
{
	u64 entries = counts->kinds[EVENT_ENTRY], returns = counts->kinds[EVENT_RETURN];

	add_key(text, "events");
	text_addf(text, "%llu (%llu entries, %llu returns", counts->events, entries, returns);
	if (counts->kinds[EVENT_TYPED])
		text_addf(text, ", %llu typed", counts->kinds[EVENT_TYPED]);
	text_add_char(text, ')');
	add_key(text, "lost");
	text_add_unsigned(text, counts->lost);
	add_key(text, "missed");
	text_addf(text, "%llu return%s", counts->kinds[EVENT_MISSED],
		  plural(counts->kinds[EVENT_MISSED]));
	add_key(text, "functions");
	text_add_unsigned(text, trace->catalog.functions.count);
	add_key(text, "span");
	text_add_duration(text, counts->last - counts->first, 0);
	add_key(text, "file");
	text_add_size(text, trace->size);
	text_addf(text, ", format %u, %s%s", trace->version,
		  trace->complete ? "complete" : "incomplete", trace->damage ? ", corrupt" : "");
	vec_for_each(item, &trace->info)
		add_item(text, item);
	text_add_char(text, '\n');
}

void view_info(struct trace *trace, bool json)
{
	struct counts counts = count_events(trace);
	struct text text = {};

	if (json)
		add_json(&text, trace, &counts);
	else
		add_table(&text, trace, &counts);
	text_flush(&text, stdout);
	text_free(&text);
}
