/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A request is what a recording has asked of a provider by one name: an enabling
 * for each point. It is bound to the probes while their module is in memory, and
 * otherwise waits for that. Everything here needs fbt_lock.
 */
#ifndef FBT_RECORDING_REQUEST_H
#define FBT_RECORDING_REQUEST_H

#include "provider/table.h"
#include "recording/recording.h"

struct fbt_request {
	struct fbt_enabling enablings[FBTRACE_POINTS];
	struct fbt_probe *probes[FBTRACE_POINTS]; /* while it is bound */
	struct list_head link; /* in the recording */
	struct hlist_node by_name; /* if it follows a module through its loads */
	struct fbt_recording *recording;
	unsigned long addr;
	s32 offset;
	u32 ids[FBTRACE_POINTS];
	u16 nth;
	u16 seen; /* namesakes, while a module is searched */
	u8 provider;
	u8 points;
	u8 engine;
	u8 flags;
	u8 refusal; /* of the last attempt to bind */
	u8 symbol_offset;
	u8 refused_point : 1;
	u8 bound : 1;
	u8 linked : 1; /* its enablings are live */
	u8 widened
	    : FBTRACE_POINTS; /* the points that the batch in progress wants every event of */
	char names[]; /* the module's, then the symbol's */
};

/* What the requests of one command share. */
struct fbt_batch {
	struct fbtrace_request *requests;
	unsigned int count;
	const char *names;
	struct fbt_script *script; /* or NULL */
	unsigned int string_size;
	struct fbtrace_mounts mounts;
};

static inline const struct fbt_program *fbt_batch_program(const struct fbt_batch *batch, u32 number)
{
	return number ? &batch->script->programs[number - 1] : NULL;
}

#define fbt_for_each_point(point, points)                   \
	for (point = 0; point < FBTRACE_POINTS; point++)    \
		if (!((points)&FBTRACE_POINT_BIT(point))) { \
		} else

#define fbt_for_each_request(request, recording) \
	list_for_each_entry(request, &(recording)->requests, link)

static inline const char *fbt_request_symbol(const struct fbt_request *request)
{
	return request->names + request->symbol_offset;
}

static inline size_t fbt_request_names_size(const struct fbt_request *request)
{
	return request->symbol_offset + strlen(fbt_request_symbol(request)) + 1;
}

static inline const struct fbt_provider *fbt_provider_of(const struct fbt_request *request)
{
	return fbt_providers[request->provider];
}

static inline unsigned int fbt_request_count_sites(const struct fbt_request *request,
						   enum fbtrace_point point)
{
	return request->bound ? fbt_provider_of(request)->count_sites(request->probes[point]) : 0;
}

/* Returns one that is unbound and on no list, or NULL. */
struct fbt_request *fbt_request_create(struct fbt_recording *recording,
				       const struct fbtrace_request *wanted,
				       const struct fbt_batch *batch);
/* It is unbound, and if it was ever linked, an fbt_fire_sync has passed. */
void fbt_request_free(struct fbt_request *request);

/* The recording's live request that has the probe which this one would have, or NULL. */
struct fbt_request *fbt_request_twin(const struct fbt_request *request, struct fbt_object *object,
				     unsigned long addr, enum fbtrace_point point);
/* The points at which it has a twin, or the batch in progress is making one. */
unsigned int fbt_request_points_taken(const struct fbt_request *request, struct fbt_object *object,
				      unsigned long addr);

/* Claims the probes of all its points or none. The caller commits, and then links. */
enum fbtrace_refusal fbt_request_bind(struct fbt_request *request, struct fbt_object *object,
				      unsigned long addr);
void fbt_request_link(struct fbt_request *request);
/* The caller commits. It is unbound once it has given up all its points. */
void fbt_request_unbind(struct fbt_request *request, unsigned int points);

#endif
