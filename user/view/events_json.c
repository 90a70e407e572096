// SPDX-License-Identifier: GPL-2.0
/* One JSON object for each event, in order of time. */
#include "base/json.h"
#include "trace/calls.h"
#include "view/field.h"
#include "view/instant.h"
#include "view/outputs.h"
#include "view/value.h"
#include "view/view.h"
#include "view/words.h"

static void add_place(struct text *text, const struct step *step)
{
	json_unsigned(text, "depth", step->depth);
	if (step->call)
		json_unsigned(text, "call", step->call);
	json_string(text, "context", context_name(step->context));
}

static void add_pause(struct text *text, const struct step *step)
{
	const struct pause *pause = step->pause;

	json_begin(text);
	json_string(text, "kind", "pause");
	json_unsigned(text, "ts", pause->end);
	json_unsigned(text, "cpu", pause->cpu);
	json_task(text, &step->thread->task);
	json_string(text, "state", state_name(pause->state));
	json_unsigned(text, "asleep", pause->woken - pause->start);
	json_unsigned(text, "runnable", pause->end - pause->woken);
	if (pause->open)
		json_bool(text, "open", true);
	if (pause->has_waker) {
		json_key(text, "waker");
		json_begin(text);
		json_task(text, &pause->waker);
		json_string(text, "context", context_name(pause->waker.context));
		text_add_char(text, '}');
	}
	add_place(text, step);
	json_end_line(text);
}

static void add_times(struct text *text, const struct step *step)
{
	json_unsigned(text, "duration", step->duration);
	if (step->costs->asleep)
		json_unsigned(text, "asleep", step->costs->asleep);
	if (step->costs->waiting)
		json_unsigned(text, "runnable", step->costs->waiting);
}

static void add_call(struct text *text, const struct step *step)
{
	const struct function *function = step->function;
	const struct event *event = step->event;

	json_function(text, function);
	if (event->kind == EVENT_ENTRY) {
		json_arguments(text, event);
	} else if (event->kind == EVENT_OPEN) {
		json_arguments(text, event);
		json_unsigned(text, "duration", step->so_far);
	} else if (event->kind != EVENT_UNWOUND) {
		if (event->entry_time)
			json_arguments(text, event);
		json_result(text, event);
		json_signed(text, "offset", event->site->offset);
		if (step->timed)
			add_times(text, step);
		if (site_is_tail(event->site))
			json_bool(text, "tail", true);
	}

	if (provider_has_code(function->provider))
		json_address(text, "addr", function->addr);
}

static bool visit(void *data, const struct step *step)
{
	const struct event *event = step->event;
	struct viewer *viewer = data;
	struct text *text = &viewer->out;

	if (step->kind == STEP_PAUSE && viewer->shows_pauses)
		add_pause(text, step);
	if (!event)
		return true;
	json_begin(text);
	json_string(text, "kind", event_kind_name(event->kind));
	json_unsigned(text, "ts", event->time);
	json_unsigned(text, "cpu", event->cpu);
	if (step->kind == STEP_LOST) {
		json_unsigned(text, "count", event->lost);
		json_unsigned(text, "until", event->lost_until);
	} else {
		json_task(text, &step->thread->task);
		if (step->kind != STEP_INSTANT || event->site)
			json_string(text, "provider",
				    provider_name(event->site->function->provider,
						  event->site->function->symbol));
		if (step->kind == STEP_INSTANT)
			json_instant(text, event);
		else
			add_call(text, step);
		json_pointees(text, event);
		add_place(text, step);
		if (event->kind == EVENT_ENTRY && event->call_site) {
			json_key(text, "caller");
			text_add_place(text, (struct moment){ viewer->trace, event->time },
				       event_caller(event), true);
		}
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
