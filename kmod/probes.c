// SPDX-License-Identifier: GPL-2.0
/* Changing a recording's set of probes, whole or not at all. */
#include <linux/bsearch.h>
#include <linux/sched/signal.h>

#include "counts.h"
#include "follow.h"
#include "modules.h"
#include "probe.h"
#include "scripts.h"
#include "symbols.h"

#define for_each_probe(probe, recording) list_for_each_entry(probe, &(recording)->probes, link)

static bool is_staged(const struct fbt_probe *probe)
{
	return probe->func && !probe->linked;
}

/* Every binding gets new site ids, so that old events keep their meaning. */
static int number_sites(struct fbt_probe *probe)
{
	struct fbt_recording *recording = probe->recording;
	int point;

	fbt_for_each_point(point, probe->points) {
		bool has_call_site = point == FBTRACE_ENTRY &&
				     probe->flags & FBTRACE_PROBE_CALL_SITE;
		unsigned int count = fbt_probe_count_sites(probe, point);

		if (recording->next_site + count > FBTRACE_LAST_SITE)
			return -ENOSPC;
		probe->taps[point].tag = FBTRACE_TAG(recording->next_site,
						     1 + probe->registers[point] + has_call_site);
		probe->taps[point].paired = probe->points == FBTRACE_BOTH_POINTS;
		recording->next_site += count;
	}
	return 0;
}

static void number_probe(struct fbt_probe *probe)
{
	int point;

	fbt_for_each_point(point, probe->points) {
		if (!probe->ids[point])
			probe->ids[point] = ++probe->recording->last_id;
	}
}

static int announce(struct fbt_probe *probe)
{
	struct fbt_recording *recording = probe->recording;
	int err = number_sites(probe);

	if (err || !recording->running)
		return err;
	return fbt_probe_describe(probe, &recording->notes);
}

static void link_taps(struct fbt_probe *probe)
{
	/* What a handler emits belongs inside the recorded call. */
	bool is_handler = probe->recording->sink.handler;
	int point;

	/* The return first, so that no recorded entry goes without one. */
	for (point = FBTRACE_POINTS - 1; point >= 0; point--) {
		if (probe->points & FBTRACE_POINT_BIT(point))
			fbt_tap_link(fbt_probe_taps(probe), point, &probe->taps[point], is_handler);
	}
	probe->func->staged = 0;
	probe->linked = true;
}

static void unbind_staged(struct fbt_recording *recording)
{
	struct fbt_probe *probe;

	for_each_probe(probe, recording) {
		if (is_staged(probe))
			fbt_probe_unbind(probe, FBTRACE_BOTH_POINTS);
	}
	fbt_text_commit();
}

/* Patches the text for the probes that were just bound and makes them live, or unbinds them. */
int fbt_probes_arm(struct fbt_recording *recording)
{
	size_t notes_size = recording->notes.size;
	u32 next_site = recording->next_site;
	struct fbt_probe *probe;
	int err = 0;

	for_each_probe(probe, recording) {
		number_probe(probe);
		if (!err && is_staged(probe))
			err = announce(probe);
	}
	err = err ?: fbt_text_commit();
	if (err) {
		recording->notes.size = notes_size;
		recording->next_site = next_site;
		unbind_staged(recording);
		return err;
	}

	for_each_probe(probe, recording) {
		if (is_staged(probe))
			link_taps(probe);
	}
	if (recording->running)
		fbt_gate_update(recording);
	/* A flight recorder sleeps, and must read a module's types while it is loaded. */
	wake_up_interruptible(&recording->sink.readers);
	return 0;
}

/* Its entry may be armed only so that a part knows its head. Any other probe there does as well. */
static bool has_work(const struct fbt_batch *batch, u32 number)
{
	const struct fbtrace_program *program = number ? &batch->script->programs[number - 1] :
							 NULL;

	return program &&
	       (program->flags || batch->script->code[program->start].op != FBTRACE_OP_END);
}

/*
 * Takes from the probe the points that its recording has already. A clause or a root
 * cannot join what is there. A plain probe can: that then records every event.
 */
static void meet_twins(struct fbt_probe *probe, const struct fbtrace_request *request,
		       const struct fbt_batch *batch, bool present, struct fbt_probe **to_widen)
{
	unsigned int taken = present ? fbt_probe_points_taken(probe, request->addr) : 0;
	int point;

	fbt_for_each_point(point, request->points) {
		struct fbt_probe *twin = present ? fbt_probe_twin(probe, request->addr, point) :
						   NULL;

		twin = twin ?: fbt_follow_twin(probe, point);
		if (!twin && !(taken & FBTRACE_POINT_BIT(point)))
			continue;
		probe->points &= ~FBTRACE_POINT_BIT(point);
		if (has_work(batch, request->programs[point]) || probe->flags & FBTRACE_PROBE_GRAPH)
			probe->refusal = FBTRACE_REFUSE_OTHER_CLAUSE;
		else if (twin && !request->programs[point] &&
			 !fbt_tap_always_records(&twin->taps[point]))
			to_widen[point] = twin;
	}
}

/* Carries out what meet_twins has decided, or forgets it. */
static void widen(struct fbt_recording *recording, bool apply)
{
	struct fbt_probe *probe;
	int point;

	for_each_probe(probe, recording) {
		fbt_for_each_point(point, apply ? probe->widened : 0)
			fbt_tap_record_all(probe->linked ? fbt_probe_taps(probe) : NULL,
					   &probe->taps[point]);
		/* The recorder must learn that the probe is no longer conditional. */
		if (apply && probe->widened && probe->linked && recording->running)
			fbt_probe_describe(probe, &recording->notes);
		probe->widened = 0;
	}
}

/* Returns an error only for what is no fault of the function's. */
static int stage_request(struct fbt_recording *recording, struct fbtrace_request *request,
			 const struct fbt_batch *batch)
{
	const char *module = batch->names + request->module;
	struct fbt_object *object = fbt_object_find(module);
	bool present, can_wait = !object || object->module;
	struct fbt_probe *probe, *to_widen[FBTRACE_POINTS] = {};
	int point;

	probe = fbt_probe_create(recording, request, batch, module, batch->names + request->symbol);
	if (IS_ERR(probe))
		return PTR_ERR(probe);

	/* A module may have left or moved since the caller looked; then the name must do. */
	present = !can_wait ||
		  (object && request->addr &&
		   fbt_symbols_confirm(object, fbt_probe_symbol(probe), request->addr));
	meet_twins(probe, request, batch, present, to_widen);
	if (!probe->refusal && probe->points && present)
		fbt_probe_bind(probe, object, request->addr);

	request->refusal = probe->refusal;
	request->refused_point = probe->refused_point;
	request->added = probe->refusal ? 0 : probe->points;
	for (point = 0; !probe->refusal && point < FBTRACE_POINTS; point++) {
		if (to_widen[point]) {
			to_widen[point]->widened |= FBTRACE_POINT_BIT(point);
			request->added |= FBTRACE_POINT_BIT(point);
		}
	}
	if (probe->refusal || !probe->points)
		fbt_probe_free(probe);
	else if (can_wait)
		fbt_follow_probe(probe);
	return 0;
}

static int stage_requests(struct fbt_recording *recording, const struct fbt_batch *batch)
{
	struct fbtrace_request *request;
	bool refused = false;
	int err = 0;

	fbt_text_begin();
	for (request = batch->requests; !err && request < batch->requests + batch->count;
	     request++) {
		err = signal_pending(current) ? -EINTR : stage_request(recording, request, batch);
		/* Go on, so that the caller learns of every refusal at once. */
		refused |= request->refusal && !(request->flags & FBTRACE_PROBE_OPTIONAL);
		cond_resched();
	}
	fbt_text_end();
	return !err && refused ? -ECANCELED : err;
}

/* Takes the script. With @dry_run, describes the probes there and takes them back. */
int fbt_probes_add(struct fbt_recording *recording, const struct fbt_batch *batch,
		   struct fbt_buffer *dry_run)
{
	struct fbt_probe *last_old = list_last_entry(&recording->probes, struct fbt_probe, link);
	struct fbt_probe *probe, *next;
	u32 last_id;
	int err;

	if (list_empty(&recording->probes) && !recording->running) {
		recording->last_id = 0;
		recording->next_site = FBTRACE_FIRST_SITE;
		fbt_scripts_clear(recording);
	}
	last_id = recording->last_id;

	err = fbt_scripts_add(recording, batch->script) ?: stage_requests(recording, batch);
	if (!err && !dry_run) {
		err = recording->running ? fbt_recording_equip(recording) : 0;
		err = err ?: fbt_probes_arm(recording);
		if (!err) {
			widen(recording, true);
			fbt_follow_catch_up(recording);
			return 0;
		}
	}

	widen(recording, false);
	probe = last_old;
	list_for_each_entry_continue(probe, &recording->probes, link)
		err = err ?: fbt_probe_describe(probe, dry_run);
	unbind_staged(recording);
	probe = last_old;
	list_for_each_entry_safe_continue(probe, next, &recording->probes, link)
		fbt_probe_free(probe);
	recording->last_id = last_id;
	fbt_scripts_take_back(recording, batch->script);
	return err;
}

/* Restores the text that was released, and frees the probes that have no point left. */
void fbt_probes_sweep(struct fbt_recording *recording)
{
	struct fbt_probe *probe, *next;

	fbt_text_commit();
	fbt_fire_sync();
	list_for_each_entry_safe(probe, next, &recording->probes, link) {
		if (!probe->points)
			fbt_probe_free(probe);
	}
	fbt_scripts_sweep(recording);
}

static void remove_points(struct fbt_probe *probe, unsigned int points)
{
	int point;

	/* Half a root would let a task into the graph and never out. */
	if (points && probe->flags & FBTRACE_PROBE_GRAPH)
		points = FBTRACE_BOTH_POINTS;
	for (point = 0; points && point < FBTRACE_POINTS; point++)
		WRITE_ONCE(probe->taps[point].paired, false);
	fbt_probe_unbind(probe, points);
	probe->points &= ~points;
}

static int by_id(const void *a, const void *b)
{
	u32 x = *(const u32 *)a, y = *(const u32 *)b;

	return (x > y) - (x < y);
}

static unsigned int points_named(const struct fbt_probe *probe, const u32 *ids, unsigned int count)
{
	unsigned int points = 0;
	int point;

	fbt_for_each_point(point, probe->points) {
		if (bsearch(&probe->ids[point], ids, count, sizeof(*ids), by_id))
			points |= FBTRACE_POINT_BIT(point);
	}
	return points;
}

int fbt_probes_delete(struct fbt_recording *recording, const u32 *ids, unsigned int count)
{
	struct fbt_probe *probe;
	unsigned int found = 0;

	for_each_probe(probe, recording)
		found += hweight8(points_named(probe, ids, count));
	if (found != count)
		return -ENOENT;

	for_each_probe(probe, recording)
		remove_points(probe, points_named(probe, ids, count));
	fbt_probes_sweep(recording);
	return 0;
}

void fbt_probes_clear(struct fbt_recording *recording)
{
	struct fbt_probe *probe;

	for_each_probe(probe, recording)
		remove_points(probe, FBTRACE_BOTH_POINTS);
	fbt_probes_sweep(recording);
}

int fbt_probes_describe(const struct fbt_recording *recording, struct fbt_buffer *buffer)
{
	const struct fbt_probe *probe;
	int err = 0;

	for_each_probe(probe, recording)
		err = err ?: fbt_probe_describe(probe, buffer);
	return err;
}

bool fbt_probes_have_root(const struct fbt_recording *recording)
{
	const struct fbt_probe *probe;

	for_each_probe(probe, recording) {
		if (probe->flags & FBTRACE_PROBE_GRAPH)
			return true;
	}
	return false;
}

static bool program_has(const struct fbt_probe *probe, enum fbtrace_point point, u8 flags)
{
	const struct fbtrace_program *program = fbt_tap_program(&probe->taps[point]);

	return program && program->flags & flags;
}

bool fbt_probes_need_threads(const struct fbt_recording *recording)
{
	const struct fbt_probe *probe;

	for_each_probe(probe, recording) {
		if (probe->flags & (FBTRACE_PROBE_GRAPH | FBTRACE_PROBE_HEAD) ||
		    program_has(probe, FBTRACE_ENTRY, FBTRACE_PROGRAM_FRAME))
			return true;
	}
	return false;
}

/* Will the trace have both ends of some call? A script that only aggregates has none. */
bool fbt_probes_record_calls(const struct fbt_recording *recording)
{
	const struct fbt_probe *probe;

	for_each_probe(probe, recording) {
		if (probe->points & FBTRACE_POINT_BIT(FBTRACE_RETURN) &&
		    (probe->points == FBTRACE_BOTH_POINTS || recording->standing) &&
		    (fbt_tap_always_records(&probe->taps[FBTRACE_RETURN]) ||
		     program_has(probe, FBTRACE_RETURN, FBTRACE_PROGRAM_WHOLE_CALL)))
			return true;
	}
	return false;
}
