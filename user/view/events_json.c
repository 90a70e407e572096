// SPDX-License-Identifier: GPL-2.0
/* One JSON object for each event, in order of time. */
#include "base/json.h"
#include "trace/calls.h"
#include "view/outputs.h"
#include "view/value.h"
#include "view/view.h"

static void add_call(struct text *text, const struct step *step)
{
	const struct fbtrace_task *task = &step->thread->task;
	const struct function *function = step->function;
	const struct event *event = step->event;

	json_unsigned(text, "pid", task->pid);
	json_unsigned(text, "tid", task->tid);
	json_key(text, "comm");
	text_add_json(text, task->comm, strnlen(task->comm, sizeof(task->comm)));
	json_string(text, "module", function->module);
	json_string(text, "func", function->name);
	if (strcmp(function->name, function->symbol) != 0)
		json_string(text, "symbol", function->symbol);
	if (function->nth)
		json_unsigned(text, "nth", function->nth);

	if (event->kind == EVENT_ENTRY) {
		json_arguments(text, event);
	} else {
		if (event->entry_time)
			json_arguments(text, event);
		json_result(text, event);
		json_signed(text, "offset", event->site->offset);
		if (step->timed)
			json_unsigned(text, "duration", step->duration);
		if (site_is_tail(event->site))
			json_bool(text, "tail", true);
	}

	json_address(text, "addr", function->addr);
	json_unsigned(text, "depth", step->depth);
	json_unsigned(text, "call", step->call);
	json_string(text, "context", context_name(step->context));
}

static bool visit(void *data, const struct step *step)
{
	static const char *const kinds[] = {
		[EVENT_ENTRY] = "entry",
		[EVENT_RETURN] = "return",
		[EVENT_MISSED] = "missed",
		[EVENT_LOST] = "lost",
	};
	const struct event *event = step->event;
	struct viewer *viewer = data;
	struct text *text = &viewer->out;

	if (!event)
		return true;
	json_begin(text);
	json_string(text, "kind", kinds[event->kind]);
	json_unsigned(text, "ts", event->time);
	json_unsigned(text, "cpu", event->cpu);
	if (step->kind == STEP_LOST) {
		json_unsigned(text, "count", event->lost);
		json_unsigned(text, "until", event->lost_until);
	} else {
		add_call(text, step);
		json_outputs(text, viewer->trace, event);
	}
	json_end_line(text);
	text_flush_if_long(text, stdout);
	return !ferror_unlocked(stdout);
}

struct viewer *json_viewer(struct trace *trace)
{
	struct viewer *viewer = xzalloc(sizeof(*viewer));

	*viewer = (struct viewer){ .trace = trace, .visit = visit };
	return viewer;
}
