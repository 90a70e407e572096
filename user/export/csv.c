// SPDX-License-Identifier: GPL-2.0
/* A row for each event, with the names and values of report --json. */
#include "base/json.h"
#include "export/export.h"
#include "view/instant.h"
#include "view/outputs.h"
#include "view/value.h"
#include "view/words.h"

#define HEADING                                                                    \
	"kind,ts,cpu,pid,tid,comm,context,depth,call,module,name,duration,asleep," \
	"runnable,retval,errno,values,outputs,lost\n"

struct csv {
	struct export_job *job;
	struct text *row;
	struct text scratch;
};

/* Each cell but the first starts with its comma. */
static void add_blanks(struct csv *csv, unsigned int count)
{
	while (count--)
		text_add_char(csv->row, ',');
}

static void add_number(struct csv *csv, u64 value)
{
	text_add_char(csv->row, ',');
	text_add_unsigned(csv->row, value);
}

static void add_word(struct csv *csv, const char *word)
{
	text_add_char(csv->row, ',');
	text_add(csv->row, word);
}

/* Quotes do not stop a spreadsheet from running a formula, but an apostrophe does. */
static void add_quoted(struct csv *csv, const char *string)
{
	char first = string[strspn(string, " ")];

	text_add(csv->row, first && strchr("=+-@", first) ? ",\"'" : ",\"");
	for (const char *quote; (quote = strchr(string, '"')); string = quote + 1) {
		text_add_bytes(csv->row, string, quote + 1 - string);
		text_add_char(csv->row, '"');
	}
	text_add(csv->row, string);
	text_add_char(csv->row, '"');
}

static struct text *scratch(struct csv *csv)
{
	csv->scratch.length = 0;
	return &csv->scratch;
}

/* Escaping takes care of a leading tab or carriage return too. */
static void add_text(struct csv *csv, const char *bytes, size_t length)
{
	text_add_printable(scratch(csv), bytes, length);
	add_quoted(csv, text_string(&csv->scratch));
}

/* What follows the first key in the scratch text, or NULL. */
static char *first_value(struct csv *csv)
{
	char *colon = strchr(text_string(&csv->scratch), ':');

	return colon ? colon + 1 : NULL;
}

static void add_result(struct csv *csv, const struct event *event)
{
	static const char error_key[] = ",\"errno\":";
	char *value, *error;

	json_begin(scratch(csv));
	json_result(&csv->scratch, event);
	value = first_value(csv);
	if (value && *value == '{') {
		add_quoted(csv, value);
		add_blanks(csv, 1);
		return;
	}
	/* A scalar is written alike in JSON and here. */
	error = value ? strstr(value, error_key) : NULL;
	if (error)
		*error = '\0';
	add_word(csv, value ?: "");
	add_word(csv, error ? error + strlen(error_key) : "");
}

static void add_call(struct csv *csv, const struct step *step)
{
	const struct function *function = step->function;
	const struct event *event = step->event;

	add_number(csv, step->call);
	add_text(csv, function->module, strlen(function->module));
	add_text(csv, function->name, strlen(function->name));
	if (step->timed) {
		add_number(csv, step->duration);
		add_number(csv, step->costs->asleep);
		add_number(csv, step->costs->waiting);
	} else if (step_is_open(step)) {
		add_number(csv, step->so_far);
		add_blanks(csv, 2);
	} else {
		add_blanks(csv, 3);
	}
	if (event->kind == EVENT_ENTRY)
		add_blanks(csv, 2);
	else
		add_result(csv, event);
	if (event->kind == EVENT_ENTRY || event->entry_time) {
		json_begin(scratch(csv));
		json_arguments(&csv->scratch, event);
		add_quoted(csv, first_value(csv));
	} else {
		add_blanks(csv, 1);
	}
}

static void add_instant(struct csv *csv, const struct event *event)
{
	add_blanks(csv, 2);
	text_add_instant_name(scratch(csv), event);
	add_quoted(csv, text_string(&csv->scratch));
	add_blanks(csv, 5);
	json_add_instant_values(scratch(csv), event);
	add_quoted(csv, text_string(&csv->scratch));
}

static void add_outputs(struct csv *csv, const struct event *event)
{
	json_begin(scratch(csv));
	json_outputs(&csv->scratch, csv->job->trace, event);
	text_add_char(&csv->scratch, '}');
	if (first_value(csv))
		add_quoted(csv, text_string(&csv->scratch));
	else
		add_blanks(csv, 1);
}

static void add_own_event(struct csv *csv, const struct step *step)
{
	const struct fbtrace_task *task = &step->thread->task;

	add_number(csv, task->pid);
	add_number(csv, task->tid);
	add_text(csv, task->comm, strnlen(task->comm, sizeof(task->comm)));
	add_word(csv, context_name(step->context));
	add_number(csv, step->depth);
	if (step->kind == STEP_INSTANT)
		add_instant(csv, step->event);
	else
		add_call(csv, step);
	add_outputs(csv, step->event);
	add_blanks(csv, 1);
}

static bool visit(void *data, const struct step *step)
{
	const struct event *event = step->event;
	struct csv *csv = data;

	if (!event)
		return true;
	text_add(csv->row, event_kind_name(event->kind));
	add_number(csv, event->time);
	add_number(csv, event->cpu);
	if (step->kind == STEP_LOST) {
		add_blanks(csv, 15);
		add_number(csv, event->lost);
	} else {
		add_own_event(csv, step);
	}
	text_add_char(csv->row, '\n');
	return sink_flush_if_long(&csv->job->out);
}

static int write_csv(struct export_job *job)
{
	struct csv csv = { .job = job, .row = &job->out.text };

	text_add(csv.row, HEADING);
	calls_walk(job->trace, visit, &csv);
	text_free(&csv.scratch);
	return 0;
}

const struct export_format export_csv = { .name = "csv", .write = write_csv };
