/* SPDX-License-Identifier: GPL-2.0 */
/* A set of probes and, while somebody records them, a filter and rings. */
#ifndef FBT_RECORDING_H
#define FBT_RECORDING_H

#include "buffer.h"
#include "fire/sink.h"
#include "ring.h"

struct fbt_recording {
	struct fbt_sink sink;
	struct list_head link;
	bool standing;

	struct list_head probes; /* in order of id */
	unsigned int nr_probes;
	u32 last_id;
	u32 next_site;
	struct list_head scripts; /* the latest first */
	u32 next_output;

	/* From start to stop. */
	bool running;
	u64 stray_calls_before;
	bool needs_exact_time;
	bool tsc_failed;
	bool greets;
	bool is_late; /* a module has given up waiting for it, and none waits until it answers */
	u64 welcomed; /* the last load that it has let go on */
	struct fbt_buffer notes;
	struct fbt_buffer retired_counts;
};

/* What the file that records brings, and keeps after the stop. */
struct fbt_outfit {
	struct fbt_stores stores;
	struct fbt_counters *counters;
	struct fbt_ring *rings;
};

/* Everything here but fbt_recording_sum_up needs fbt_lock. */
extern struct list_head fbt_recordings;

struct fbt_recording *fbt_recording_create(bool standing);
void fbt_recording_destroy(struct fbt_recording *recording);
/* Sets the rings last, with a release. @pids is the list in @start. */
int fbt_recording_start(struct fbt_recording *recording, struct fbtrace_start *start,
			const u32 *pids, struct fbt_outfit *outfit);
/* Gives a running recording whatever its probes have come to need. */
int fbt_recording_equip(struct fbt_recording *recording);
void fbt_recording_sum_up(const struct fbt_recording *recording, struct fbtrace_status *status);
void fbt_recording_stop(struct fbt_recording *recording, struct fbtrace_status *status);

#endif
