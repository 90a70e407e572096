// SPDX-License-Identifier: GPL-2.0
#include "view/words.h"
#include "base/json.h"
#include "base/terminal.h"
#include "base/units.h"

void text_add_task(struct text *text, const struct fbtrace_task *task)
{
	text_add_printable(text, task->comm, strnlen(task->comm, sizeof(task->comm)));
	text_add_char(text, '-');
	text_add_unsigned(text, task->tid);
}

void json_task(struct text *text, const struct fbtrace_task *task)
{
	json_unsigned(text, "pid", task->pid);
	json_unsigned(text, "tid", task->tid);
	json_key(text, "comm");
	text_add_json(text, task->comm, strnlen(task->comm, sizeof(task->comm)));
}

void json_function(struct text *text, const struct function *function)
{
	json_string(text, "module", function->module);
	json_string(text, "func", function->name);
	if (strcmp(function->name, function->symbol) != 0)
		json_string(text, "symbol", function->symbol);
	if (function->provider && !provider_is_user(function->provider) &&
	    name_in_group(function->symbol) != function->symbol) {
		json_key(text, function->provider == FBTRACE_PROVIDER_SYSCALL ? "abi" : "system");
		text_add_json(text, function->symbol, strcspn(function->symbol, ":"));
	}
	if (function->nth)
		json_unsigned(text, "nth", function->nth);
}

void text_add_offset(struct text *text, s32 offset)
{
	text_add_char(text, offset < 0 ? '-' : '+');
	text_add_hex(text, llabs(offset));
}

void text_add_loss(struct text *text, const struct event *lost)
{
	text_add_colour(text, COLOUR_TROUBLE);
	if (lost->lost)
		text_addf(text, "[%llu event%s lost", lost->lost, plural(lost->lost));
	else
		text_add(text, "[events lost");
	text_addf(text, " on CPU %u%s over ", lost->cpu,
		  lost->lane == FBTRACE_LANE_NMI ? " in NMIs" : "");
	text_add_duration(text, lost->lost_until > lost->time ? lost->lost_until - lost->time : 0,
			  0);
	text_add_char(text, ']');
	text_add_colour(text, COLOUR_NORMAL);
}

const char *event_kind_name(enum event_kind kind)
{
	static const char *const kinds[] = {
		[EVENT_ENTRY] = "entry",   [EVENT_RETURN] = "return",
		[EVENT_MISSED] = "missed", [EVENT_TYPED] = "event",
		[EVENT_BRANCH] = "branch", [EVENT_INSTRUCTION] = "instruction",
		[EVENT_POINT] = "point",   [EVENT_LOST] = "lost",
		[EVENT_OPEN] = "open",	   [EVENT_UNWOUND] = "unwound",
	};

	return kinds[kind];
}

const char *state_name(enum fbtrace_task_state state)
{
	static const char *const names[FBTRACE_TASK_STATES] = { "preempted", "asleep", "blocked" };

	return names[state];
}

static void add_time(struct text *text, const char *what, u64 ns)
{
	text_add(text, what);
	text_add_char(text, ' ');
	text_add_duration(text, ns, 0);
}

void text_add_pause(struct text *text, const struct pause *pause)
{
	bool slept = pause->state != FBTRACE_TASK_RUNNABLE;

	add_time(text, state_name(pause->state),
		 (slept ? pause->woken : pause->end) - pause->start);
	if (pause->has_waker) {
		text_add(text, ", woken by ");
		if (pause->waker.context == FBTRACE_CONTEXT_TASK)
			text_add_task(text, &pause->waker);
		else
			text_add(text, context_name(pause->waker.context));
		add_time(text, ", then runnable", pause->end - pause->woken);
	}
	if (pause->open)
		text_add(text, " when the trace ends");
}

void text_add_time_off_cpu(struct text *text, const struct step *step)
{
	if (!step->timed || !(step->costs->asleep || step->costs->waiting))
		return;
	text_add(text, "  (");
	if (step->costs->asleep)
		add_time(text, "asleep", step->costs->asleep);
	if (step->costs->waiting)
		add_time(text, step->costs->asleep ? ", runnable" : "runnable",
			 step->costs->waiting);
	text_add_char(text, ')');
}

void text_add_mark(struct text *text, const char *mark)
{
	text_add(text, "  ");
	text_add_colour(text, COLOUR_TROUBLE);
	text_addf(text, "[%s]", mark);
	text_add_colour(text, COLOUR_NORMAL);
}

const char *abandon_mark(enum abandon_reason reason)
{
	static const char *const marks[] = {
		[ABANDON_OPEN] = "open: has not returned",
		[ABANDON_LOST] = "open: its return may be among the lost events",
		[ABANDON_MISSED] = "return missed",
		[ABANDON_SKIPPED] = "open: no return was recorded",
		[ABANDON_UNWOUND] = "unwound",
		[ABANDON_FILTERED] = "returns outside the filter",
	};

	return marks[reason];
}

const char *lone_return_mark(const struct step *step)
{
	if (step->event->kind == EVENT_MISSED)
		return abandon_mark(ABANDON_MISSED);
	if (step->event->kind == EVENT_UNWOUND)
		return abandon_mark(ABANDON_UNWOUND);
	if (step_is_open(step))
		return abandon_mark(ABANDON_OPEN);
	if (step->entry_filtered)
		return "began outside the filter";
	return step->function->points == FBTRACE_BOTH_POINTS ? "unmatched return" : NULL;
}
