// SPDX-License-Identifier: GPL-2.0
/* Who kept each task off the CPU. */
#include "base/json.h"
#include "base/terminal.h"
#include "base/units.h"
#include "view/schedule.h"
#include "view/view.h"
#include "view/words.h"

#define TIME_WIDTH 12
#define DETAILED_TASKS 20
#define SHARES_SHOWN 5

static void add_who(struct text *out, const struct fbtrace_task *task)
{
	if (task->context == FBTRACE_CONTEXT_TASK)
		text_add_task(out, task);
	else
		text_add(out, context_name(task->context));
}

static void add_shares(struct text *out, const char *lead, const struct shares *shares,
		       bool are_times)
{
	for (size_t i = 0; i < shares->list.count && i < SHARES_SHOWN; i++) {
		const struct share *share = &shares->list.items[i];

		text_add(out, i ? ", " : lead);
		add_who(out, &share->task);
		text_add_char(out, ' ');
		if (are_times)
			text_add_duration(out, share->amount, 0);
		else
			text_addf(out, "%llu time%s", share->amount, plural(share->amount));
	}
	if (shares->list.count > SHARES_SHOWN)
		text_add(out, ", ...");
}

static void add_wait(struct text *out, const struct wait *wait)
{
	text_add_duration(out, wait_time(wait), 2 + TIME_WIDTH);
	text_add(out, " at ");
	text_add_timestamp(out, wait->pause.woken, 0);
	text_addf(out, " on CPU %u, ", wait->cpu);
	if (wait->pause.has_waker) {
		text_add(out, "woken by ");
		add_who(out, &wait->pause.waker);
	} else {
		text_add(out, state_name(wait->pause.state));
	}
	add_shares(out, ", behind ", &wait->instead, true);
	text_add_char(out, '\n');
}

static void add_details(struct text *out, const struct scheduled *task)
{
	text_add_char(out, '\n');
	text_add_colour(out, COLOUR_HEADING);
	text_add_task(out, &task->task);
	text_add_colour(out, COLOUR_NORMAL);
	add_shares(out, "\n  ran instead: ", &task->instead, true);
	add_shares(out, "\n  woken by: ", &task->wakers, false);
	text_add(out, "\n  worst waits:\n");
	for (size_t i = 0; i < WORST_WAITS && wait_time(&task->worst[i]); i++)
		add_wait(out, &task->worst[i]);
}

static void add_table(struct text *out, const struct schedule *schedule)
{
	size_t detailed = 0;

	text_add_colour(out, COLOUR_HEADING);
	text_addf(out, "%*s%*s%*s%9s%*s  TASK", TIME_WIDTH, "RUNNING", TIME_WIDTH, "RUNNABLE",
		  TIME_WIDTH, "ASLEEP", "WAITS", TIME_WIDTH, "WORST");
	text_add_colour(out, COLOUR_NORMAL);
	text_add_char(out, '\n');
	vec_for_each(entry, &schedule->tasks) {
		const struct scheduled *task = *entry;

		text_add_duration(out, task->running, TIME_WIDTH);
		text_add_duration(out, task->runnable, TIME_WIDTH);
		text_add_duration(out, task->asleep, TIME_WIDTH);
		text_addf(out, "%9llu", task->nr_waits);
		text_add_duration(out, wait_time(task->worst), TIME_WIDTH);
		text_add(out, "  ");
		text_add_task(out, &task->task);
		text_add_char(out, '\n');
		text_flush_if_long(out, stdout);
	}
	vec_for_each(task, &schedule->tasks) {
		if ((*task)->nr_waits && detailed++ < DETAILED_TASKS)
			add_details(out, *task);
	}
	if (detailed > DETAILED_TASKS)
		text_addf(out, "\n%zu more waited less; --task picks one\n",
			  detailed - DETAILED_TASKS);
}

static void json_who(struct text *out, const struct fbtrace_task *task)
{
	json_begin(out);
	if (task->context == FBTRACE_CONTEXT_TASK)
		json_task(out, task);
	json_string(out, "context", context_name(task->context));
}

static void json_shares(struct text *out, const char *key, const struct shares *shares,
			const char *unit)
{
	json_key(out, key);
	text_add_char(out, '[');
	vec_for_each(share, &shares->list) {
		json_separate(out);
		json_who(out, &share->task);
		json_unsigned(out, unit, share->amount);
		text_add_char(out, '}');
	}
	text_add_char(out, ']');
}

static void json_wait(struct text *out, const struct wait *wait)
{
	json_separate(out);
	json_begin(out);
	json_unsigned(out, "ts", wait->pause.woken);
	json_unsigned(out, "duration", wait_time(wait));
	json_unsigned(out, "cpu", wait->cpu);
	json_string(out, "state", state_name(wait->pause.state));
	if (wait->pause.has_waker) {
		json_key(out, "waker");
		json_who(out, &wait->pause.waker);
		text_add_char(out, '}');
	}
	json_shares(out, "instead", &wait->instead, "time");
	text_add_char(out, '}');
}

static void json_scheduled(struct text *out, const struct scheduled *task)
{
	json_begin(out);
	json_task(out, &task->task);
	json_unsigned(out, "running", task->running);
	json_unsigned(out, "runnable", task->runnable);
	json_unsigned(out, "asleep", task->asleep);
	json_unsigned(out, "waits", task->nr_waits);
	json_unsigned(out, "preemptions", task->nr_preemptions);
	json_shares(out, "instead", &task->instead, "time");
	json_shares(out, "wakers", &task->wakers, "count");
	json_key(out, "worst");
	text_add_char(out, '[');
	for (size_t i = 0; i < WORST_WAITS && wait_time(&task->worst[i]); i++)
		json_wait(out, &task->worst[i]);
	text_add_char(out, ']');
	json_end_line(out);
	text_flush_if_long(out, stdout);
}

void view_waits(struct trace *trace, bool json)
{
	struct schedule schedule = schedule_gather(trace);
	struct text out = {};

	if (schedule.losses)
		warning("events were lost, and the times leave out what was under way then");
	if (!schedule.tasks.count && !trace->met_a_task)
		note("%s has no context switches; record with --sched", trace->name);
	output_begin();
	for (size_t i = 0; json && i < schedule.tasks.count; i++)
		json_scheduled(&out, schedule.tasks.items[i]);
	if (!json && schedule.tasks.count)
		add_table(&out, &schedule);
	text_flush(&out, stdout);
	text_free(&out);
	schedule_free(&schedule);
}
