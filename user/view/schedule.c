// SPDX-License-Identifier: GPL-2.0
#include "view/schedule.h"
#include "trace/filter.h"

#define HISTORY 128
#define TASK_SIZE 4096 /* with its shares, roughly */

struct run {
	struct fbtrace_task task;
	u64 start, end;
};

struct cpu {
	struct run history[HISTORY];
	u64 nr_runs;
	struct run current; /* with no start if it is not known */
};

struct gathering {
	struct trace *trace;
	struct schedule schedule;
	struct map tasks, cpus;
	u64 start;
	size_t room;
};

static struct cpu *cpu_of(struct gathering *gathering, u32 number)
{
	struct cpu *cpu = map_get(&gathering->cpus, number);

	if (!cpu)
		map_set(&gathering->cpus, number, cpu = xzalloc(sizeof(*cpu)));
	return cpu;
}

/* Any task's switches may be among what was lost. */
static struct scheduled *known_task(const struct gathering *gathering, u32 key)
{
	struct scheduled *task = map_get(&gathering->tasks, key);

	if (task && task->losses != gathering->schedule.losses) {
		task->losses = gathering->schedule.losses;
		task->since = task->meter.paused = false;
		task->has_switched = true;
	}
	return task;
}

/* NULL once there are too many. */
static struct scheduled *task_of(struct gathering *gathering, u32 key)
{
	struct scheduled *task = known_task(gathering, key);

	if (task || !key)
		return task;
	if (gathering->schedule.tasks.count * TASK_SIZE > gathering->room) {
		gathering->trace->outgrown = OUTGROWN_CALLS;
		return NULL;
	}
	task = *vec_add(&gathering->schedule.tasks) = xzalloc(sizeof(*task));
	task->task = (struct fbtrace_task){ .key = key, .tid = key, .comm = "?" };
	task->losses = gathering->schedule.losses;
	task->has_switched = task->losses;
	map_set(&gathering->tasks, key, task);
	return task;
}

/* In a pid namespace, a task loses its number just before it ends. */
static void learn_name(struct scheduled *task, const struct fbtrace_task *seen)
{
	if (seen->tid || !task->task.pid)
		task->task = *seen;
	task->task.context = FBTRACE_CONTEXT_TASK;
}

/* How much of it is within the filter's times, and after the start. */
static u64 span(const struct gathering *gathering, u64 start, u64 end)
{
	const struct filter *filter = gathering->trace->filter;

	start = start > gathering->start ? start : gathering->start;
	if (filter && start < filter->from)
		start = filter->from;
	if (filter && filter->until && end > filter->until)
		end = filter->until;
	return end > start ? end - start : 0;
}

static void add_share(struct shares *shares, const struct fbtrace_task *task, u64 amount)
{
	struct share *least = shares->list.items;

	vec_for_each(share, &shares->list) {
		if (share->task.key == task->key && share->task.context == task->context) {
			*share = (struct share){ *task, share->amount + amount };
			return;
		}
		least = share->amount < least->amount ? share : least;
	}
	if (shares->list.count < MAX_SHARES)
		*vec_add(&shares->list) = (struct share){ *task, amount };
	else if (least->amount < amount)
		*least = (struct share){ *task, amount };
}

static void blame(const struct gathering *gathering, struct scheduled *task, struct wait *wait,
		  const struct run *run)
{
	const struct scheduled *known = map_get(&gathering->tasks, run->task.key);
	u64 overlap = span(gathering,
			   run->start > wait->pause.woken ? run->start : wait->pause.woken,
			   run->end < wait->pause.end ? run->end : wait->pause.end);
	const struct fbtrace_task *who = known && *run->task.comm == '?' ? &known->task :
									   &run->task;

	if (!overlap || run->task.key == task->task.key)
		return;
	add_share(&wait->instead, who, overlap);
	add_share(&task->instead, who, overlap);
}

static void keep_if_bad(struct scheduled *task, struct wait wait)
{
	for (struct wait *kept = task->worst; kept < task->worst + WORST_WAITS; kept++) {
		if (wait_time(&wait) > wait_time(kept)) {
			struct wait lesser = *kept;

			*kept = wait;
			wait = lesser;
		}
	}
	free(wait.instead.list.items);
}

/* A task that was preempted waits where it was. One that woke waits where it will run. */
static void take_pause(struct gathering *gathering, struct scheduled *task, u32 arrival)
{
	const struct pause *pause = &task->meter.pause;
	bool was_preempted = pause->state == FBTRACE_TASK_RUNNABLE;
	struct wait wait = { *pause, was_preempted ? pause->cpu : arrival };
	struct cpu *cpu = cpu_of(gathering, wait.cpu);
	struct fbtrace_task waker = pause->waker;

	task->asleep += span(gathering, pause->start, pause->woken);
	if (!span(gathering, pause->woken, pause->end))
		return;
	task->runnable += span(gathering, pause->woken, pause->end);
	task->nr_waits++;
	task->nr_preemptions += was_preempted;
	if (waker.context != FBTRACE_CONTEXT_TASK)
		waker = (struct fbtrace_task){ .context = waker.context };
	if (pause->has_waker)
		add_share(&task->wakers, &waker, 1);
	for (u64 back = 1; back <= cpu->nr_runs && back <= HISTORY; back++) {
		const struct run *run = &cpu->history[(cpu->nr_runs - back) % HISTORY];

		if (run->end <= pause->woken)
			break;
		blame(gathering, task, &wait, run);
	}
	if (cpu->current.start)
		blame(gathering, task, &wait, &cpu->current);
	keep_if_bad(task, wait);
}

static void end_run(struct gathering *gathering, struct cpu *cpu, struct run run)
{
	struct scheduled *task = known_task(gathering, run.task.key);

	cpu->history[cpu->nr_runs++ % HISTORY] = run;
	cpu->current.start = 0;
	if (task && task->since && task->since < run.end) {
		task->running += span(gathering, task->since, run.end);
		task->since = 0;
	}
}

static void take_run(struct gathering *gathering, const struct event *event)
{
	const struct fbtrace_run *told = event->run;
	struct scheduled *task = map_get(&gathering->tasks, told->task.key);
	struct run run = { told->task, event->time - told->began, event->time - told->ended };
	struct cpu *cpu = cpu_of(gathering, event->cpu);

	run.task.context = FBTRACE_CONTEXT_TASK;
	if (task && *task->task.comm == '?')
		learn_name(task, &told->task);
	if (told->began)
		end_run(gathering, cpu, run);
	else
		cpu->current = (struct run){ run.task, event->time, ~0ULL };
}

static void take_switch(struct gathering *gathering, struct scheduled *task,
			const struct event *event)
{
	struct cpu *cpu = cpu_of(gathering, event->cpu);
	const struct run *last = &cpu->history[(cpu->nr_runs - 1) % HISTORY];
	bool is_first = !task->has_switched && !task->since && !task->running;

	/* At first sight, it has been as it is since the start. */
	if (is_first && event->kind == EVENT_SWITCH_OUT && cpu->nr_runs &&
	    last->task.key == event->key)
		task->running += span(gathering, last->start, last->end);
	else if (is_first && event->kind == EVENT_SWITCH_OUT)
		task->since = gathering->start;
	if (is_first && event->kind == EVENT_WAKE)
		meter_schedule(&task->meter, &(struct event){ EVENT_SWITCH_OUT, gathering->start,
							      .state = FBTRACE_TASK_SLEEPING });
	task->has_switched |= event->kind != EVENT_WAKE || is_first;
	if (event->kind == EVENT_SWITCH_OUT) {
		if (event->task->key == event->key)
			learn_name(task, event->task);
		end_run(gathering, cpu,
			(struct run){ task->task, task->since ?: event->time, event->time });
	}
	if (meter_schedule(&task->meter, event)) {
		take_pause(gathering, task, event->cpu);
		task->meter.pause.has_waker = false;
	}
	if (event->kind == EVENT_SWITCH_IN) {
		task->since = event->time;
		cpu->current = (struct run){ task->task, event->time, ~0ULL };
	}
}

static void take_own(struct gathering *gathering, const struct event *event)
{
	struct scheduled *task = task_of(gathering, event->task->key);

	if (!task)
		return;
	learn_name(task, event->task);
	if (!task->since && !task->has_switched && event->task->context == FBTRACE_CONTEXT_TASK)
		task->since = event->time;
}

static void take_gap(struct gathering *gathering, const struct event *event)
{
	if (event->kind == EVENT_LOST) {
		gathering->schedule.losses++;
		cpu_of(gathering, event->cpu)->current.start = 0;
	} else if (gathering->start < event->lost_until) {
		gathering->start = event->lost_until;
	}
}

static void take(struct gathering *gathering, const struct event *event)
{
	struct scheduled *task;

	if (event_is_own(event)) {
		if (event->resumed)
			take_own(gathering, event);
	} else if (event->kind == EVENT_LOST || event->kind == EVENT_OVERWRITTEN) {
		take_gap(gathering, event);
	} else if (event->kind == EVENT_EXIT) {
		map_remove(&gathering->tasks, event->key);
	} else if (event->kind == EVENT_RUN) {
		take_run(gathering, event);
	} else if (event->kind != EVENT_UNSEEN_ENTRY && (task = task_of(gathering, event->key))) {
		take_switch(gathering, task, event);
	}
}

static int largest_first(const void *a, const void *b)
{
	u64 x = ((const struct share *)a)->amount, y = ((const struct share *)b)->amount;

	return (x < y) - (x > y);
}

static int longest_runnable_first(const void *left, const void *right)
{
	const struct scheduled *a = *(struct scheduled *const *)left;
	const struct scheduled *b = *(struct scheduled *const *)right;

	if (a->runnable != b->runnable)
		return a->runnable < b->runnable ? 1 : -1;
	return (a->task.key > b->task.key) - (a->task.key < b->task.key);
}

static void free_task(struct scheduled *task)
{
	for (size_t i = 0; i < WORST_WAITS; i++)
		free(task->worst[i].instead.list.items);
	free(task->instead.list.items);
	free(task->wakers.list.items);
	free(task);
}

static void finish(struct gathering *gathering, u64 end)
{
	struct trace *trace = gathering->trace;
	struct schedule *schedule = &gathering->schedule;
	size_t kept = 0;

	map_for_each(entry, &gathering->tasks) {
		struct scheduled *task = known_task(gathering, entry->key);

		if (meter_end_pause(&task->meter, end, true))
			take_pause(gathering, task, task->meter.pause.cpu);
		else if (task->since && task->has_switched)
			task->running += span(gathering, task->since, end);
	}
	vec_for_each(entry, &schedule->tasks) {
		struct scheduled *task = *entry;
		bool is_wanted = !trace->filter || filter_keeps_task(trace->filter, &task->task);

		trace->met_a_task |= trace->filter != NULL;
		trace->kept_a_task |= is_wanted;
		if (!is_wanted || !task->has_switched) {
			free_task(task);
			continue;
		}
		schedule->tasks.items[kept++] = task;
		vec_sort(&task->instead.list, largest_first);
		vec_sort(&task->wakers.list, largest_first);
		for (size_t i = 0; i < WORST_WAITS; i++)
			vec_sort(&task->worst[i].instead.list, largest_first);
	}
	schedule->tasks.count = kept;
	vec_sort(&schedule->tasks, longest_runnable_first);
}

struct schedule schedule_gather(struct trace *trace)
{
	struct gathering gathering = { trace, .room = trace_room(trace) };
	struct events *events = events_open(trace);
	const struct event *event;
	u64 end = 0, settled;

	events_want_runs(events);
	events_finish(events);
	gathering.start = trace->clock.pairs.count ? trace->clock.pairs.items[0].ns : 0;
	while ((event = events_next(events))) {
		if (!end && (!gathering.start || gathering.start > event->time))
			gathering.start = event->time;
		end = event->time;
		take(&gathering, event);
	}
	events_close(events);
	settled = trace->complete && trace->settled ? clock_to_ns(&trace->clock, trace->settled) :
						      0;
	finish(&gathering, settled > end ? settled : end);
	map_for_each(entry, &gathering.cpus)
		free(entry->value);
	map_free(&gathering.cpus);
	map_free(&gathering.tasks);
	return gathering.schedule;
}

void schedule_free(struct schedule *schedule)
{
	vec_for_each(task, &schedule->tasks)
		free_task(*task);
	free(schedule->tasks.items);
}
