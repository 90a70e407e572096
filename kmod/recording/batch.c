// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/signal.h>

#include "recording/batch.h"
#include "recording/commit.h"
#include "recording/control.h"
#include "recording/describe.h"
#include "recording/follow.h"
#include "recording/scripts.h"
#include "text/text.h"

/* A head's entry may have an empty program, only so that it is armed. Any other there does as well. */
static bool has_work(const struct fbt_batch *batch, u32 number)
{
	const struct fbt_program *program = fbt_batch_program(batch, number);

	return program && (program->flags || program->start->op != FBTRACE_OP_END);
}

/*
 * Takes from the request the points that its recording has already. A clause or a root
 * cannot join what is there. A plain request can: that then records every event.
 * @object is NULL if the request has to wait for it.
 */
static void meet_twins(struct fbt_request *request, const struct fbtrace_request *wanted,
		       const struct fbt_batch *batch, struct fbt_object *object,
		       struct fbt_request **to_widen)
{
	unsigned int taken = object ? fbt_request_points_taken(request, object, wanted->addr) : 0;
	int point;

	fbt_for_each_point(point, wanted->points) {
		struct fbt_request *twin =
			taken ? fbt_request_twin(request, object, wanted->addr, point) : NULL;

		twin = twin ?: fbt_follow_twin(request, point);
		if (!twin && !(taken & FBTRACE_POINT_BIT(point)))
			continue;
		request->points &= ~FBTRACE_POINT_BIT(point);
		if (has_work(batch, wanted->programs[point]) ||
		    request->flags & FBTRACE_PROBE_GRAPH)
			request->refusal = FBTRACE_REFUSE_OTHER_CLAUSE;
		else if (twin && !wanted->programs[point] &&
			 !fbt_always_records(&twin->enablings[point]))
			to_widen[point] = twin;
	}
}

/* Carries out what meet_twins has decided, or forgets it. */
static void widen(struct fbt_recording *recording, bool apply)
{
	struct fbt_request *request;
	int point;

	fbt_for_each_request(request, recording) {
		fbt_for_each_point(point, apply ? request->widened : 0)
			fbt_enabling_record_all(&request->enablings[point]);
		/* The recorder must learn that the probe is no longer conditional. */
		if (apply && request->widened && request->linked && recording->running)
			fbt_request_describe(request, &recording->notes);
		request->widened = 0;
	}
}

/* Returns an error only for what is no fault of the function's. */
static int stage_request(struct fbt_recording *recording, struct fbtrace_request *wanted,
			 const struct fbt_batch *batch)
{
	struct fbt_object *object = fbt_object_find(batch->names + wanted->module);
	struct fbt_request *request, *to_widen[FBTRACE_POINTS] = {};
	bool can_wait = !object || object->module;
	int point;

	if (recording->nr_requests >= FBTRACE_MAX_PROBES)
		return -ENOSPC;
	request = fbt_request_create(recording, wanted, batch);
	if (!request)
		return -ENOMEM;
	list_add_tail(&request->link, &recording->requests);

	/* A module may have left or moved since the caller looked; then the name must do. */
	if (object && can_wait &&
	    !(wanted->addr && fbt_provider_of(request)->has &&
	      fbt_provider_of(request)->has(object, fbt_request_symbol(request), wanted->addr)))
		object = NULL;
	meet_twins(request, wanted, batch, object, to_widen);
	if (!request->refusal && request->points && object)
		fbt_request_bind(request, object, wanted->addr);

	wanted->refusal = request->refusal;
	wanted->refused_point = request->refused_point;
	wanted->added = request->refusal ? 0 : request->points;
	for (point = 0; !request->refusal && point < FBTRACE_POINTS; point++) {
		if (to_widen[point]) {
			to_widen[point]->widened |= FBTRACE_POINT_BIT(point);
			wanted->added |= FBTRACE_POINT_BIT(point);
		}
	}
	if (request->refusal || !request->points)
		fbt_request_free(request);
	else if (can_wait)
		fbt_follow(request);
	return 0;
}

static int stage_requests(struct fbt_recording *recording, const struct fbt_batch *batch)
{
	struct fbtrace_request *wanted;
	bool refused = false;
	int err = 0;

	fbt_text_begin();
	for (wanted = batch->requests; !err && wanted < batch->requests + batch->count; wanted++) {
		err = signal_pending(current) ? -EINTR : stage_request(recording, wanted, batch);
		/* Go on, so that the caller learns of every refusal at once. */
		refused |= wanted->refusal && !(wanted->flags & FBTRACE_PROBE_OPTIONAL);
		cond_resched();
	}
	fbt_text_end();
	return !err && refused ? -ECANCELED : err;
}

int fbt_batch_add(struct fbt_recording *recording, const struct fbt_batch *batch,
		  struct fbt_buffer *dry_run)
{
	struct fbt_request *last_old =
		list_last_entry(&recording->requests, struct fbt_request, link);
	struct fbt_request *request, *next;
	u32 last_id;
	int err;

	if (list_empty(&recording->requests) && !recording->running) {
		recording->last_id = 0;
		recording->next_site = FBTRACE_FIRST_SITE;
		fbt_scripts_clear(recording);
	}
	last_id = recording->last_id;

	err = fbt_scripts_add(recording, batch->script) ?: stage_requests(recording, batch);
	if (!err && !dry_run) {
		err = recording->running ? fbt_recording_equip(recording) : 0;
		err = err ?: fbt_requests_arm(recording);
		if (!err) {
			widen(recording, true);
			fbt_follow_catch_up(recording);
			return 0;
		}
	}

	widen(recording, false);
	request = last_old;
	list_for_each_entry_continue(request, &recording->requests, link)
		err = err ?: fbt_request_describe(request, dry_run);
	fbt_requests_unbind_staged(recording);
	request = last_old;
	list_for_each_entry_safe_continue(request, next, &recording->requests, link)
		fbt_request_free(request);
	recording->last_id = last_id;
	fbt_scripts_take_back(recording, batch->script);
	return err;
}
