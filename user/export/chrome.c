// SPDX-License-Identifier: GPL-2.0
/*
 * The Trace Event Format, which Perfetto and speedscope read.
 *
 * A call is one complete event, written when it ends, since only then is it
 * known whether it deserves its function's name. Readers rebuild the nesting
 * from the times, in floating point, and get it wrong where two are equal. So
 * times here are picoseconds, and each end of a slice is at least one after the
 * last on its thread. That rounds away in nanoseconds.
 */
#include "base/bits.h"
#include "base/json.h"
#include "export/binary.h"
#include "export/export.h"
#include "view/instant.h"
#include "view/outputs.h"
#include "view/value.h"
#include "view/words.h"

#define PS_PER_NS 1000
#define PS_PER_US 1000000
/* Above every real one. */
#define FIRST_MADE_UP_TID 10000000

struct slice {
	u64 start;
	size_t held; /* where its arguments begin */
};

struct track {
	u64 pid, tid;
	u64 next; /* the earliest time that is free */
	u64 unfinished_until;
	VEC(struct slice) open;
	struct text held; /* the arguments of the open slices, as objects yet to be closed */
};

struct chrome {
	struct export_job *job;
	struct text *out;
	struct text name;
	u64 start;
	u64 nr_events, nr_spans;
	struct text named_processes; /* a bit for each pid */
};

static u64 since_start(const struct chrome *chrome, u64 time)
{
	return time > chrome->start ? (time - chrome->start) * PS_PER_NS : 0;
}

static u64 advance(struct track *track, u64 time)
{
	if (time < track->next)
		time = track->next;
	track->next = time + 1;
	return time;
}

static void add_time(struct text *out, const char *key, u64 ps)
{
	json_unsigned(out, key, ps / PS_PER_US);
	text_add_char(out, '.');
	if (ps % PS_PER_NS)
		text_add_padded(out, ps % PS_PER_US, 6, '0');
	else
		text_add_padded(out, ps % PS_PER_US / PS_PER_NS, 3, '0');
}

/* Takes the name that was gathered. */
static void begin_event(struct chrome *chrome, const struct track *track, const char *phase,
			const char *category, u64 time)
{
	struct text *out = chrome->out;

	text_add(out, chrome->nr_events++ ? ",\n{" : "\n{");
	json_string(out, "name", text_string(&chrome->name));
	json_string(out, "cat", category);
	json_string(out, "ph", phase);
	json_unsigned(out, "pid", track->pid);
	json_unsigned(out, "tid", track->tid);
	add_time(out, "ts", time);
}

static struct text *new_name(struct chrome *chrome)
{
	chrome->name.length = 0;
	return &chrome->name;
}

static void begin_args(struct text *text)
{
	json_key(text, "args");
	json_begin(text);
}

static void end_args_and_event(struct chrome *chrome)
{
	text_add(chrome->out, "}}");
}

/* A span is drawn beside the thread's slices, and need not nest. It is left open for its args. */
static void begin_span(struct chrome *chrome, const struct track *track, const char *category,
		       u64 time)
{
	begin_event(chrome, track, "b", category, time);
	text_addf(chrome->out, ",\"id2\":{\"local\":\"%#llx\"}", ++chrome->nr_spans);
}

static void end_span(struct chrome *chrome, const struct track *track, const char *category,
		     u64 time)
{
	begin_event(chrome, track, "e", category, time);
	text_addf(chrome->out, ",\"id2\":{\"local\":\"%#llx\"}}", chrome->nr_spans);
}

/* Keys with a space in them cannot clash with a parameter. */
static void add_outputs(struct chrome *chrome, struct text *text, const struct event *event)
{
	if (!fields_find(event_outputs(event), FBTRACE_FIELD_OUTPUT))
		return;
	json_key(text, event->kind == EVENT_ENTRY ? "at entry" : "at return");
	json_begin(text);
	json_outputs(text, chrome->job->trace, event);
	text_add_char(text, '}');
}

static bool clashes_with_result(const struct type *prototype)
{
	vec_for_each(member, &prototype->members) {
		if (!strcmp(member->name, "retval") || !strcmp(member->name, "errno"))
			return true;
	}
	return false;
}

/* Leaves the object open. */
static void add_arguments(struct text *text, const struct event *event)
{
	const struct type *prototype = event->site->function->prototype;

	if (event->kind != EVENT_ENTRY && !event->entry_time) {
		begin_args(text);
	} else if (prototype && clashes_with_result(prototype)) {
		begin_args(text);
		json_arguments(text, event);
	} else {
		json_arguments(text, event);
		text->length--;
	}
}

static void add_result(struct chrome *chrome, const struct step *step)
{
	json_result(chrome->out, step->event);
	if (step->timed && step->costs->asleep)
		json_unsigned(chrome->out, "ns asleep", step->costs->asleep);
	if (step->timed && step->costs->waiting)
		json_unsigned(chrome->out, "ns runnable", step->costs->waiting);
	add_outputs(chrome, chrome->out, step->event);
}

static void open_slice(struct chrome *chrome, struct track *track, const struct event *entry)
{
	struct slice slice = { .start = advance(track, since_start(chrome, entry->time)) };

	/* Something must come before a key, for it to get its comma. */
	text_add_char(&track->held, ' ');
	slice.held = track->held.length;
	*vec_add(&track->open) = slice;
	add_arguments(&track->held, entry);
	add_outputs(chrome, &track->held, entry);
}

/* One that did not return reaches as far as its thread was seen. */
static void close_slice(struct chrome *chrome, struct track *track, const struct step *step)
{
	u64 end = advance(track, step->event ? since_start(chrome, step->event->time) : 0);
	const struct slice *slice = &track->open.items[--track->open.count];

	text_add(new_name(chrome), step->timed			   ? "" :
				   step->reason == ABANDON_UNWOUND ? "[unwound] " :
								     UNFINISHED_PREFIX);
	text_add(&chrome->name, step->function->label);
	begin_event(chrome, track, "X", context_name(step->context), slice->start);
	add_time(chrome->out, "dur", end - slice->start);
	text_add_bytes(chrome->out, track->held.data + slice->held,
		       track->held.length - slice->held);
	track->held.length = slice->held - 1;
	if (step->timed) {
		add_result(chrome, step);
	} else {
		json_string(chrome->out, "why unfinished", abandon_mark(step->reason));
		track->unfinished_until = end;
	}
	end_args_and_event(chrome);
}

/* Might a call that only its return tells of straddle an end of a slice that has no return? */
static bool may_straddle(const struct track *track, const struct step *step, u64 start)
{
	return !step->entry_filtered &&
	       (start < track->unfinished_until ||
		(track->open.count && start <= track->open.items[track->open.count - 1].start));
}

static void add_lone_end(struct chrome *chrome, struct track *track, const struct step *step)
{
	const struct event *event = step->event;
	const char *category = context_name(step->context);
	u64 start = since_start(chrome, event->time - step->duration);
	u64 end = advance(track, since_start(chrome, event->time));
	bool as_span = step->timed && may_straddle(track, step, start);

	text_add(new_name(chrome), step->function->label);
	if (as_span) {
		begin_span(chrome, track, category, start);
	} else if (step->timed) {
		begin_event(chrome, track, "X", category, start);
		add_time(chrome->out, "dur", end - start);
	} else {
		begin_event(chrome, track, "i", event->kind == EVENT_ENTRY ? "entry" : "return",
			    end);
	}
	add_arguments(chrome->out, event);
	if (event->kind == EVENT_ENTRY)
		add_outputs(chrome, chrome->out, event);
	else
		add_result(chrome, step);
	end_args_and_event(chrome);
	if (as_span)
		end_span(chrome, track, category, end);
}

static void add_instant(struct chrome *chrome, struct track *track, const struct event *event)
{
	text_add_instant_name(new_name(chrome), event);
	begin_event(chrome, track, "i", "event", advance(track, since_start(chrome, event->time)));
	json_key(chrome->out, "args");
	json_add_instant_values(chrome->out, event);
	text_add_char(chrome->out, '}');
}

static void add_off_cpu(struct chrome *chrome, const struct track *track, const struct step *step,
			const char *state, u64 start, u64 end)
{
	const struct pause *pause = step->pause;
	struct text waker = {};

	if (start == end)
		return;
	text_add_task(new_name(chrome), &step->thread->task);
	text_addf(&chrome->name, " %s", state);
	begin_span(chrome, track, "pause", since_start(chrome, start));
	begin_args(chrome->out);
	json_unsigned(chrome->out, "left CPU", pause->cpu);
	if (pause->has_waker) {
		if (pause->waker.context == FBTRACE_CONTEXT_TASK)
			text_add_task(&waker, &pause->waker);
		else
			text_add(&waker, context_name(pause->waker.context));
		json_string(chrome->out, "woken by", text_string(&waker));
		text_free(&waker);
	}
	if (pause->open)
		json_bool(chrome->out, "open", true);
	end_args_and_event(chrome);
	end_span(chrome, track, "pause", since_start(chrome, end));
}

static void add_pause(struct chrome *chrome, struct track *track, const struct step *step)
{
	const struct pause *pause = step->pause;
	bool slept = pause->state != FBTRACE_TASK_RUNNABLE;

	add_off_cpu(chrome, track, step, state_name(pause->state), pause->start,
		    slept ? pause->woken : pause->end);
	if (slept)
		add_off_cpu(chrome, track, step, "runnable", pause->woken, pause->end);
	advance(track, since_start(chrome, pause->end));
}

static void add_loss(struct chrome *chrome, const struct event *lost)
{
	text_add_loss(new_name(chrome), lost);
	begin_event(chrome, &(struct track){}, "i", "lost", since_start(chrome, lost->time));
	json_string(chrome->out, "s", "g");
	begin_args(chrome->out);
	json_unsigned(chrome->out, "count", lost->lost);
	json_unsigned(chrome->out, "cpu", lost->cpu);
	add_time(chrome->out, "until", since_start(chrome, lost->lost_until));
	end_args_and_event(chrome);
}

static void add_metadata(struct chrome *chrome, const struct track *track, const char *key,
			 const char *name)
{
	text_add(new_name(chrome), key);
	begin_event(chrome, track, "M", "__metadata", 0);
	begin_args(chrome->out);
	json_string(chrome->out, "name", name);
	end_args_and_event(chrome);
}

/* Names come last, as exec changes them. A process has its leader's, or else any thread's. */
static void end_track(struct chrome *chrome, struct track *track, const struct thread *thread)
{
	char *comm = xstrndup(thread->task.comm, sizeof(thread->task.comm));
	char *name = xasprintf("%s%s", thread->lane == FBTRACE_LANE_NMI ? "NMI in " : "", comm);

	add_metadata(chrome, track, "thread_name", name);
	if (track->pid == track->tid || !bits_test(&chrome->named_processes, track->pid))
		add_metadata(chrome, track, "process_name", track->pid ? comm : "no process");
	if (track->pid < TID_LIMIT)
		bits_set(&chrome->named_processes, track->pid);
	free(name);
	free(comm);
	free(track->open.items);
	text_free(&track->held);
	free(track);
}

static struct track *track_of(struct thread *thread)
{
	struct track *track = thread->view;

	if (track)
		return track;
	track = thread->view = xzalloc(sizeof(*track));
	track->pid = thread->task.pid;
	track->tid = thread->task.tid;
	if (!track->tid || thread->lane == FBTRACE_LANE_NMI || thread->task.key & TASK_KEY_CONTEXT)
		track->tid = FIRST_MADE_UP_TID + thread->number;
	return track;
}

static bool visit(void *data, const struct step *step)
{
	struct chrome *chrome = data;

	switch (step->kind) {
	case STEP_ENTER:
		open_slice(chrome, track_of(step->thread), step->event);
		thread_set_view_size(step->thread, track_of(step->thread)->held.capacity);
		break;
	case STEP_RETURN:
	case STEP_ABANDON:
		close_slice(chrome, step->thread->view, step);
		break;
	case STEP_LONE_ENTRY:
	case STEP_LONE_RETURN:
		add_lone_end(chrome, track_of(step->thread), step);
		break;
	case STEP_INSTANT:
		add_instant(chrome, track_of(step->thread), step->event);
		break;
	case STEP_PAUSE:
		add_pause(chrome, track_of(step->thread), step);
		break;
	case STEP_LOST:
		add_loss(chrome, step->event);
		break;
	case STEP_THREAD_END:
		if (step->thread->view)
			end_track(chrome, step->thread->view, step->thread);
		break;
	}
	return sink_flush_if_long(&chrome->job->out);
}

/* A return that knows its entry may tell of a time before the first event. */
static bool find_start(void *data, const struct step *step)
{
	u64 *start = data;

	if (step->kind == STEP_LONE_RETURN && step->event->time - step->duration < *start)
		*start = step->event->time - step->duration;
	return true;
}

static u64 start_of(struct trace *trace)
{
	u64 start = events_first_time(trace);

	export_rehearse(trace, find_start, &start);
	return start;
}

static int write_chrome(struct export_job *job)
{
	struct chrome chrome = { .job = job, .out = &job->out.text, .start = start_of(job->trace) };

	text_addf(
		chrome.out,
		"{\"displayTimeUnit\":\"ns\",\"otherData\":{\"start_ns\":\"%llu\"},\"traceEvents\":[",
		chrome.start);
	calls_walk(job->trace, visit, &chrome);
	text_add(chrome.out, "\n]}\n");
	text_free(&chrome.name);
	text_free(&chrome.named_processes);
	return 0;
}

const struct export_format export_chrome = { .name = "chrome", .write = write_chrome };
