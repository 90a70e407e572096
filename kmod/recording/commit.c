// SPDX-License-Identifier: GPL-2.0
#include <linux/bsearch.h>

#include "base/grace.h"
#include "provider/gate.h"
#include "recording/commit.h"
#include "recording/describe.h"
#include "recording/scripts.h"

static bool is_staged(const struct fbt_request *request)
{
	return request->bound && !request->linked;
}

/* Every binding gets new site ids, so that old events keep their meaning. */
static int number_sites(struct fbt_request *request)
{
	struct fbt_recording *recording = request->recording;
	int point;

	fbt_for_each_point(point, request->points) {
		bool has_call_site = point == FBTRACE_ENTRY &&
				     request->flags & FBTRACE_PROBE_CALL_SITE;
		unsigned int count = fbt_request_count_sites(request, point);

		if (recording->next_site + count > FBTRACE_LAST_SITE)
			return -ENOSPC;
		request->enablings[point].tag =
			FBTRACE_TAG(recording->next_site,
				    1 + request->enablings[point].nr_values + has_call_site);
		request->enablings[point].paired = request->points == FBTRACE_BOTH_POINTS;
		recording->next_site += count;
	}
	return 0;
}

static void number_points(struct fbt_request *request)
{
	int point;

	fbt_for_each_point(point, request->points) {
		if (!request->ids[point])
			request->ids[point] = ++request->recording->last_id;
	}
}

static int announce(struct fbt_request *request)
{
	struct fbt_recording *recording = request->recording;
	int err = number_sites(request);

	if (err || !recording->running)
		return err;
	return fbt_request_describe(request, &recording->notes);
}

void fbt_requests_unbind_staged(struct fbt_recording *recording)
{
	struct fbt_request *request;

	fbt_for_each_request(request, recording) {
		if (is_staged(request))
			fbt_request_unbind(request, FBTRACE_BOTH_POINTS);
	}
	fbt_providers_commit();
}

int fbt_requests_arm(struct fbt_recording *recording)
{
	size_t notes_size = recording->notes.size;
	u32 next_site = recording->next_site;
	struct fbt_request *request;
	int err = 0;

	fbt_for_each_request(request, recording) {
		number_points(request);
		if (!err && is_staged(request))
			err = announce(request);
	}
	err = err ?: fbt_providers_commit();
	if (err) {
		recording->notes.size = notes_size;
		recording->next_site = next_site;
		fbt_requests_unbind_staged(recording);
		return err;
	}

	fbt_for_each_request(request, recording) {
		if (is_staged(request))
			fbt_request_link(request);
	}
	if (recording->running)
		fbt_gate_update(&recording->sink);
	/* A flight recorder sleeps, and must read a module's types while it is loaded. */
	wake_up_interruptible(&recording->sink.readers);
	return 0;
}

void fbt_requests_sweep(struct fbt_recording *recording)
{
	struct fbt_request *request, *next;

	fbt_providers_commit();
	fbt_fire_sync();
	list_for_each_entry_safe(request, next, &recording->requests, link) {
		if (!request->points)
			fbt_request_free(request);
	}
	fbt_scripts_sweep(recording);
}

static void remove_points(struct fbt_request *request, unsigned int points)
{
	int point;

	/* Half a root would let a task into the graph and never out. */
	if (points && request->flags & FBTRACE_PROBE_GRAPH)
		points = FBTRACE_BOTH_POINTS;
	if (!points)
		return;
	fbt_for_each_point(point, request->points & ~points)
		WRITE_ONCE(request->enablings[point].paired, false);
	fbt_counts_retire(request);
	fbt_request_unbind(request, points);
	request->points &= ~points;
}

static int by_id(const void *a, const void *b)
{
	u32 x = *(const u32 *)a, y = *(const u32 *)b;

	return (x > y) - (x < y);
}

static unsigned int points_named(const struct fbt_request *request, const u32 *ids,
				 unsigned int count)
{
	unsigned int points = 0;
	int point;

	fbt_for_each_point(point, request->points) {
		if (bsearch(&request->ids[point], ids, count, sizeof(*ids), by_id))
			points |= FBTRACE_POINT_BIT(point);
	}
	return points;
}

int fbt_requests_delete(struct fbt_recording *recording, const u32 *ids, unsigned int count)
{
	struct fbt_request *request;
	unsigned int found = 0;

	fbt_for_each_request(request, recording)
		found += hweight8(points_named(request, ids, count));
	if (found != count)
		return -ENOENT;

	fbt_for_each_request(request, recording)
		remove_points(request, points_named(request, ids, count));
	fbt_requests_sweep(recording);
	return 0;
}

void fbt_requests_clear(struct fbt_recording *recording)
{
	struct fbt_request *request;

	fbt_for_each_request(request, recording)
		remove_points(request, FBTRACE_BOTH_POINTS);
	fbt_requests_sweep(recording);
}
