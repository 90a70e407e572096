/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A probe is one recording's wish to hear of one function. It is bound to the
 * function while that is in memory, and otherwise waits for its module.
 * Everything here needs fbt_lock.
 */
#ifndef FBT_PROBE_H
#define FBT_PROBE_H

#include "recording.h"
#include "text/text.h"

struct fbt_probe {
	struct fbt_tap taps[FBTRACE_POINTS];
	struct list_head link; /* in the recording */
	struct hlist_node by_name; /* if it follows a module through its loads */
	struct fbt_recording *recording;
	struct fbt_func *func; /* NULL unless bound */
	struct fbt_inner *inner; /* likewise, and unless it is inside the function */
	s32 offset;
	u32 ids[FBTRACE_POINTS];
	u16 nth;
	u16 seen; /* symbols of its name, while a module is searched */
	u8 place;
	u8 points;
	u8 engine;
	u8 flags;
	u8 registers[FBTRACE_POINTS];
	u8 refusal; /* of the last attempt to bind */
	u8 refused_point;
	bool linked; /* its taps are live */
	u8 widened; /* the points that the request in progress wants every event of */
	u8 symbol_offset;
	char names[]; /* the module's, then the symbol's */
};

#define fbt_for_each_point(point, points)                   \
	for (point = 0; point < FBTRACE_POINTS; point++)    \
		if (!((points)&FBTRACE_POINT_BIT(point))) { \
		} else

static inline const char *fbt_probe_symbol(const struct fbt_probe *probe)
{
	return probe->names + probe->symbol_offset;
}

static inline struct fbt_taps *fbt_probe_taps(const struct fbt_probe *probe)
{
	return probe->inner ? &probe->inner->listeners : &probe->func->taps;
}

/* What the requests of one command share. */
struct fbt_batch {
	struct fbtrace_request *requests;
	unsigned int count;
	const char *names;
	struct fbt_script *script; /* or NULL */
	unsigned int string_size;
};

/* probe.c: one probe */
struct fbt_probe *fbt_probe_create(struct fbt_recording *recording,
				   const struct fbtrace_request *request,
				   const struct fbt_batch *batch, const char *module,
				   const char *symbol);
void fbt_probe_free(struct fbt_probe *probe);
struct fbt_probe *fbt_probe_twin(const struct fbt_probe *probe, unsigned long addr,
				 enum fbtrace_point point);
unsigned int fbt_probe_points_taken(const struct fbt_probe *probe, unsigned long addr);
enum fbtrace_refusal fbt_probe_bind(struct fbt_probe *probe, struct fbt_object *object,
				    unsigned long addr);
void fbt_probe_unbind(struct fbt_probe *probe, unsigned int points);
unsigned int fbt_probe_count_sites(const struct fbt_probe *probe, enum fbtrace_point point);
int fbt_probe_describe(const struct fbt_probe *probe, struct fbt_buffer *buffer);

/* probes.c: a recording's probes */
int fbt_probes_add(struct fbt_recording *recording, const struct fbt_batch *batch,
		   struct fbt_buffer *dry_run);
int fbt_probes_arm(struct fbt_recording *recording);
int fbt_probes_delete(struct fbt_recording *recording, const u32 *ids, unsigned int count);
void fbt_probes_clear(struct fbt_recording *recording);
void fbt_probes_sweep(struct fbt_recording *recording);
int fbt_probes_describe(const struct fbt_recording *recording, struct fbt_buffer *buffer);
bool fbt_probes_have_root(const struct fbt_recording *recording);
bool fbt_probes_need_threads(const struct fbt_recording *recording);
bool fbt_probes_record_calls(const struct fbt_recording *recording);

#endif
