// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include "base/json.h"
#include "base/terminal.h"
#include "base/units.h"
#include "view/figures.h"
#include "view/words.h"

#define CALLS_WIDTH 9
#define TIME_WIDTH 10
#define COUNTER_WIDTH 13

static const char *const omission_names[OMISSIONS] = { "open", "missed", "unmatched", "unwound",
						       "cut" };

struct column column_new(const struct profile *profile, const char *prefix, enum measure measure)
{
	char *name = xasprintf("%s%s", prefix, measure_name(profile, measure));
	size_t width = measure == MEASURE_CALLS ? CALLS_WIDTH :
		       measure_is_time(measure) ? TIME_WIDTH :
						  COUNTER_WIDTH;
	struct text heading = {};

	for (char *c = name; *c; c++)
		*c = (char)toupper((u8)*c);
	text_add_printable(&heading, name, strlen(name));
	text_string(&heading);
	free(name);
	return (struct column){ measure, heading.data,
				heading.length > width ? heading.length : width };
}

void text_add_heading(struct text *text, const struct column *column)
{
	text_addf(text, "%*s ", (int)column->width, column->heading);
}

void text_add_figure(struct text *text, const struct column *column, const struct tally *tally)
{
	if (!tally || (column->measure != MEASURE_CALLS && !tally->durations.count))
		text_addf(text, "%*s", (int)column->width, "-");
	else if (measure_is_time(column->measure))
		text_add_duration(text, tally_value(tally, column->measure), column->width);
	else
		text_add_padded(text, tally_value(tally, column->measure), column->width, ' ');
	text_add_char(text, ' ');
}

/* "2 open, 1 missed" */
static void add_omissions(struct text *text, const char *before, const u64 *omitted)
{
	for (enum omission omission = 0; omission < OMISSIONS; omission++) {
		if (!omitted[omission])
			continue;
		text_addf(text, "%s%llu %s", before, omitted[omission], omission_names[omission]);
		before = ", ";
	}
}

void text_add_tally_name(struct text *text, const struct tally *tally)
{
	struct text mark = {};

	text_add(text, tally->label);
	if (tally->durations.count && tally->durations.count < tally->calls)
		text_addf(&mark, "%llu timed", tally->durations.count);
	add_omissions(&mark, mark.length ? "; not counted: " : "not counted: ", tally->omitted);
	if (tally->longest_open) {
		text_add(&mark, "; open for up to ");
		text_add_duration(&mark, tally->longest_open, 0);
	}
	if (mark.length)
		text_add_mark(text, text_string(&mark));
	text_free(&mark);
}

void json_tally_name(struct text *text, const struct tally *tally)
{
	json_string(text, "module", tally->module);
	json_string(text, "func", tally->name);
	if (tally->nth)
		json_unsigned(text, "nth", tally->nth);
}

static void json_counters(struct text *text, const struct profile *profile,
			  const struct tally *tally)
{
	json_key(text, "counters");
	json_begin(text);
	for (size_t i = 0; i < FBTRACE_MAX_COUNTERS && profile->counters[i]; i++) {
		json_any_key(text, profile->counters[i]);
		text_addf(text, "{\"total\":%llu,\"self\":%llu}", tally->total.counters[i],
			  tally->self.counters[i]);
	}
	text_add_char(text, '}');
}

void json_figures(struct text *text, const struct profile *profile, const struct tally *tally)
{
	enum measure end = tally->durations.count ? MEASURE_COUNTER : MEASURE_MIN;

	for (enum measure measure = 0; measure < end; measure++) {
		if (measure_name(profile, measure))
			json_unsigned(text, measure_name(profile, measure),
				      tally_value(tally, measure));
	}
	if (profile->counters[0])
		json_counters(text, profile, tally);
	json_unsigned(text, "timed", tally->durations.count);
	for (enum omission omission = 0; omission < OMISSIONS; omission++) {
		if (tally->omitted[omission])
			json_unsigned(text, omission_names[omission], tally->omitted[omission]);
	}
	if (tally->longest_open)
		json_unsigned(text, "longest_open", tally->longest_open);
}

void warn_of_losses(const struct profile *profile)
{
	if (profile->lost)
		warning("%s lost %llu event%s, so its figures are too low", profile->name,
			profile->lost, plural(profile->lost));
	else if (profile->gaps)
		warning("%s lost events, so its figures are too low", profile->name);
}

static void remark(struct text *line, bool json)
{
	if (line->length && json)
		note("%s", text_string(line));
	else if (line->length)
		printf("\n%s\n", text_string(line));
	line->length = 0;
}

void figures_finish(struct text *text, const struct profile *profile, bool json)
{
	u64 omitted[OMISSIONS] = {};

	text_flush(text, stdout);
	vec_for_each(tally, &profile->tallies) {
		for (enum omission omission = 0; omission < OMISSIONS; omission++)
			omitted[omission] += (*tally)->omitted[omission];
	}
	add_omissions(text, "calls not counted, for want of a duration: ", omitted);
	remark(text, json);
	if (profile->runnable_outside) {
		text_add(text, "outside of these calls, their tasks were runnable for another ");
		text_add_duration(text, profile->runnable_outside, 0);
	}
	remark(text, json);
	vec_for_each(instant, &profile->instants)
		text_addf(text, "%s%llu %s",
			  text->length ? ", " : "other events: ", (*instant)->count,
			  (*instant)->name);
	remark(text, json);
	text_free(text);
	fflush(stdout);
	warn_of_losses(profile);
}
