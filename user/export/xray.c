// SPDX-License-Identifier: GPL-2.0
/*
 * A log for llvm-xray, which knows only whole calls and stops at one that does
 * not nest. So a call with no duration is made whole under another name.
 */
#include "base/bits.h"
#include "export/binary.h"
#include "export/export.h"
#include "export/xray_log.h"
#include "export/xray_map.h"
#include "view/instant.h"
#include "view/words.h"

/*
 * llvm-xray account reads thread after thread, in no order, and refuses a record
 * that is older than the first one it read. So every thread starts at this time.
 */
#define DAWN 1

#define LOSSES_TID TID_LIMIT

enum variant {
	TIMED,
	UNFINISHED, /* lasts until its thread was last seen */
	ENTRY_ONLY,
	RETURN_ONLY,
	VARIANTS
};

struct track {
	struct xray_place place; /* of its last record */
	char comm[sizeof(((struct fbtrace_task *)NULL)->comm)];
};

struct xray {
	struct xray_log *log;
	struct sink *out;
	struct xray_map map;
	u32 (*ids)[VARIANTS]; /* by the function's index; 0 until it is needed */
	struct text abandoned; /* a bit for each call number */
	struct map tracks; /* by the tid in the log */
	struct text data; /* of the next event */
};

static u32 id_of(struct xray *xray, const struct function *function, enum variant variant)
{
	static const char *const prefixes[VARIANTS] = {
		[TIMED] = "",
		[UNFINISHED] = UNFINISHED_PREFIX,
		[ENTRY_ONLY] = "[entry] ",
		[RETURN_ONLY] = "[return] ",
	};
	u32 *id = &xray->ids[function->index][variant];

	if (!*id)
		*id = xray_map_add(&xray->map, function, prefixes[variant]);
	return *id;
}

static struct text *new_data(struct xray *xray, const char *start)
{
	xray->data.length = 0;
	text_add(&xray->data, start);
	return &xray->data;
}

static void name_track(struct xray *xray, struct track *track, const struct thread *thread)
{
	text_add_task(new_data(xray, thread->lane == FBTRACE_LANE_NMI ? "NMIs in " : "task "),
		      &thread->task);
	xray_log_custom(xray->log, &track->place, &xray->data);
	memcpy(track->comm, thread->task.comm, sizeof(track->comm));
}

/* Idle tasks and NMIs have stacks of their own, and so need ids of their own. */
static struct track *new_track(struct xray *xray, const struct thread *thread)
{
	struct track *track = xzalloc(sizeof(*track));
	u32 tid = thread->task.tid;

	if (!tid || tid >= TID_LIMIT || thread->lane == FBTRACE_LANE_NMI ||
	    map_get(&xray->tracks, tid))
		tid = made_up_tid(thread);
	map_set(&xray->tracks, tid, track);
	track->place = (struct xray_place){ thread->task.pid, tid, thread->cpu, DAWN };
	name_track(xray, track, thread);
	return track;
}

static void add_call(struct xray *xray, struct track *track, const struct step *step,
		     enum xray_action action, enum variant variant)
{
	xray_log_call(xray->log, &track->place, action, id_of(xray, step->function, variant));
}

static void add_point(struct xray *xray, struct track *track, const struct step *step,
		      enum variant variant)
{
	add_call(xray, track, step, XRAY_ENTER, variant);
	add_call(xray, track, step, XRAY_EXIT, variant);
}

static void add_return(struct xray *xray, struct track *track, const struct step *step,
		       const struct event *event)
{
	if (step->kind == STEP_LONE_RETURN) {
		track->place.time -= step->duration;
		add_call(xray, track, step, XRAY_ENTER, TIMED);
		track->place.time += step->duration;
	}
	add_call(xray, track, step, site_is_tail(event->site) ? XRAY_TAIL_EXIT : XRAY_EXIT, TIMED);
}

/* A program's own events go back as they came. Returns false for any other, and for an empty one. */
static bool add_own_event(struct xray *xray, struct track *track, const struct event *event)
{
	const char *name = event->kind == EVENT_POINT ? event->site->function->symbol : "";
	const struct fbtrace_field *field = fields_find(event->fields, FBTRACE_FIELD_ARGUMENT);
	bool is_typed = !strcmp(name, "xray:typed") && event->nr_values;

	if (!field || !field->size || (!is_typed && strcmp(name, "xray:custom") != 0))
		return false;
	text_add_bytes(new_data(xray, ""), field->data, field->size);
	if (is_typed)
		xray_log_typed(xray->log, &track->place, event->values[0], &xray->data);
	else
		xray_log_custom(xray->log, &track->place, &xray->data);
	return true;
}

static void add_instant(struct xray *xray, struct track *track, const struct event *event)
{
	struct text *data = new_data(xray, "");

	if (add_own_event(xray, track, event))
		return;
	text_add_instant_name(data, event);
	text_add_char(data, '(');
	text_add_instant_values(data, event);
	text_add_char(data, ')');
	if (event->type)
		xray_log_typed(xray->log, &track->place, event->type->id, data);
	else
		xray_log_custom(xray->log, &track->place, data);
}

static void add_event(struct xray *xray, const struct step *step, const struct event *event)
{
	struct thread *thread = step->thread;
	struct track *track = thread->view ?: new_track(xray, thread);

	thread->view = track;
	track->place.cpu = event->cpu;
	track->place.time = event->time;
	if (memcmp(track->comm, thread->task.comm, sizeof(track->comm)) != 0)
		name_track(xray, track, thread);

	if (step->kind == STEP_ENTER)
		add_call(xray, track, step, XRAY_ENTER,
			 bits_test(&xray->abandoned, step->call) ? UNFINISHED : TIMED);
	else if (step->timed)
		add_return(xray, track, step, event);
	else if (step->kind == STEP_ABANDON)
		add_call(xray, track, step, XRAY_EXIT, UNFINISHED);
	else if (step->kind == STEP_INSTANT)
		add_instant(xray, track, event);
	else
		add_point(xray, track, step,
			  step->kind == STEP_LONE_ENTRY ? ENTRY_ONLY : RETURN_ONLY);
}

/* They have a thread of their own, which also keeps the log from being empty and so refused. */
static void begin_losses(struct xray *xray)
{
	struct xray_place place = { .tid = LOSSES_TID, .time = DAWN };

	xray_log_custom(xray->log, &place, new_data(xray, "losses"));
}

static void add_loss(struct xray *xray, const struct event *event)
{
	struct xray_place place = { .tid = LOSSES_TID, .cpu = event->cpu, .time = event->time };

	text_add_loss(new_data(xray, ""), event);
	xray_log_custom(xray->log, &place, &xray->data);
}

static bool visit(void *data, const struct step *step)
{
	struct track *track = step->thread ? step->thread->view : NULL;
	struct xray *xray = data;

	if (step->event && step->thread) {
		add_event(xray, step, step->event);
	} else if (step->event) {
		add_loss(xray, step->event);
	} else if (track && step->kind == STEP_ABANDON) {
		add_call(xray, track, step, XRAY_EXIT, UNFINISHED);
	} else if (track && step->kind == STEP_THREAD_END) {
		map_remove(&xray->tracks, track->place.tid);
		free(track);
	}
	return !xray->out->failed;
}

static int write_xray(struct export_job *job)
{
	struct trace *trace = job->trace;
	struct xray xray = { .out = &job->out };
	int result;

	/* An entry is named before its end is known, which takes a pass of its own. */
	xray.abandoned = export_find_unfinished(trace);

	xray.ids = xzalloc((trace->catalog.functions.count + 1) * sizeof(*xray.ids));
	vec_for_each(item, &trace->info) {
		if (!strcmp(item->key, XRAY_IDS_KEY))
			xray_map_reserve(&xray.map, strtoul(item->value, NULL, 10));
	}
	xray.log = xray_log_begin(&job->out);
	begin_losses(&xray);
	calls_walk(trace, visit, &xray);
	xray_log_end(xray.log);
	result = sink_flush(&job->out) ? xray_map_write(&xray.map, &job->companion) : -1;

	xray_map_free(&xray.map);
	map_free(&xray.tracks);
	text_free(&xray.abandoned);
	text_free(&xray.data);
	free(xray.ids);
	return result;
}

const struct export_format export_xray = {
	.name = "xray",
	.binary = true,
	.companion = ".map",
	.write = write_xray,
};
