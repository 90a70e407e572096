// SPDX-License-Identifier: GPL-2.0
/* One line for each event, in order of time. */
#include "base/terminal.h"
#include "base/units.h"
#include "view/instant.h"
#include "view/outputs.h"
#include "view/value.h"
#include "view/view.h"
#include "view/words.h"

#define SECONDS_WIDTH 6
#define TASK_WIDTH 22
#define CONTEXT_WIDTH 8
#define MAX_WHO 96
#define OUTPUT_INDENT "                       "

struct lines {
	struct viewer viewer;
	enum event_style style;

	/* The columns of the task and the context, which most lines share with the one before. */
	struct fbtrace_task task;
	char who[MAX_WHO];
	size_t who_length;
};

static void pad_to(struct text *text, size_t end)
{
	text_add_spaces(text, text->length < end ? end - text->length : 1);
}

static void add_when_and_where(struct text *text, u64 time, u32 cpu)
{
	text_add_timestamp(text, time, SECONDS_WIDTH);
	text_add(text, " [");
	text_add_padded(text, cpu, 3, '0');
	text_add(text, "] ");
}

static void add_who(struct lines *lines, const struct step *step)
{
	const struct fbtrace_task *task = &step->thread->task;
	struct text *text = &lines->viewer.out;
	size_t start = text->length, middle;

	if (lines->who_length && lines->task.context == step->context &&
	    lines->task.tid == task->tid &&
	    !memcmp(lines->task.comm, task->comm, sizeof(task->comm))) {
		text_add_bytes(text, lines->who, lines->who_length);
		return;
	}
	text_add_task(text, task);
	pad_to(text, start + TASK_WIDTH);
	middle = text->length;
	if (step->context != FBTRACE_CONTEXT_TASK)
		text_add(text, context_name(step->context));
	pad_to(text, middle + CONTEXT_WIDTH);

	lines->task = *task;
	lines->task.context = step->context;
	lines->who_length = text->length - start <= MAX_WHO ? text->length - start : 0;
	memcpy(lines->who, text->data + start, lines->who_length);
}

static void add_return(struct text *text, const struct step *step)
{
	const struct event *event = step->event;

	text_add(text, "<- ");
	text_add(text, step->function->label);
	if (event->kind == EVENT_UNWOUND) {
		text_add_mark(text, abandon_mark(ABANDON_UNWOUND));
		return;
	}
	text_add_offset(text, event->site->offset);
	if (event->entry_time && step->kind == STEP_LONE_RETURN)
		text_add_arguments(text, event);
	text_add_result(text, event);
	if (event->kind == EVENT_MISSED) {
		text_add_mark(text, abandon_mark(ABANDON_MISSED));
		return;
	}
	text_add_colour(text, COLOUR_FAINT);
	if (step->timed) {
		text_add(text, "  ");
		text_add_duration(text, step->duration, 0);
	}
	text_add_time_off_cpu(text, step);
	if (site_is_tail(event->site))
		text_add(text, "  (tail call)");
	text_add_colour(text, COLOUR_NORMAL);
}

static void add_open(struct text *text, const struct step *step)
{
	text_add(text, ".. ");
	text_add(text, step->function->label);
	if (step->kind == STEP_LONE_RETURN)
		text_add_arguments(text, step->event);
	text_add(text, "  ");
	text_add_duration(text, step->so_far, 0);
	text_add_mark(text, abandon_mark(ABANDON_OPEN));
}

static void add_event(struct lines *lines, const struct step *step)
{
	struct text *text = &lines->viewer.out;
	const struct event *event = step->event;

	add_when_and_where(text, event->time, event->cpu);
	if (step->kind == STEP_LOST) {
		text_add_loss(text, event);
	} else if (step->kind == STEP_INSTANT) {
		add_who(lines, step);
		text_add(text, "** ");
		text_add_instant(text, event);
	} else if (event->kind == EVENT_ENTRY) {
		add_who(lines, step);
		text_add(text, "-> ");
		text_add(text, step->function->label);
		text_add_arguments(text, event);
	} else {
		add_who(lines, step);
		(step_is_open(step) ? add_open : add_return)(text, step);
	}
	text_add_char(text, '\n');
}

static void add_pause(struct lines *lines, const struct step *step)
{
	struct text *text = &lines->viewer.out;

	add_when_and_where(text, step->pause->end, step->pause->cpu);
	add_who(lines, step);
	text_add(text, ".. ");
	text_add_pause(text, step->pause);
	text_add_char(text, '\n');
}

static bool visit(void *data, const struct step *step)
{
	const struct event *event = step->event;
	struct lines *lines = data;
	struct viewer *viewer = &lines->viewer;
	bool bare;

	if (step->kind == STEP_PAUSE && viewer->shows_pauses)
		add_pause(lines, step);
	if (!event)
		return true;
	bare = lines->style == STYLE_QUIET ||
	       (step->kind != STEP_LOST && lines->style == STYLE_PRINTF &&
		has_printf(viewer->trace, event));
	if (!bare)
		add_event(lines, step);
	if (step->kind == STEP_LOST && bare)
		warning("%llu event%s lost on CPU %u", event->lost, plural(event->lost),
			event->cpu);
	else if (lines->style == STYLE_QUIET)
		dtrace_add_outputs(&viewer->out, viewer->trace, event);
	else if (step->kind != STEP_LOST && event->fields.at)
		text_add_outputs(&viewer->out, viewer->trace, event, bare ? NULL : OUTPUT_INDENT);
	text_flush_if_long(&viewer->out, stdout);
	return !ferror_unlocked(stdout);
}

struct viewer *events_viewer(struct trace *trace, enum event_style style)
{
	struct lines *lines = xzalloc(sizeof(*lines));

	*lines = (struct lines){ { .trace = trace, .visit = visit }, .style = style };
	return &lines->viewer;
}
