/* SPDX-License-Identifier: GPL-2.0 */
/* A set of requests and, while somebody records them, a filter and rings. */
#ifndef FBT_RECORDING_RECORDING_H
#define FBT_RECORDING_RECORDING_H

#include "base/buffer.h"
#include "fire/sink.h"

struct fbt_recording {
	struct fbt_sink sink;
	struct list_head link;
	bool standing;

	struct list_head requests; /* in order of id */
	unsigned int nr_requests;
	struct fbt_request *typed; /* is on no list; NULL unless typed events are wanted */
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

/* These need fbt_lock. */
extern struct list_head fbt_recordings;

struct fbt_recording *fbt_recording_create(bool standing);
/* It has no requests and no scripts left. */
void fbt_recording_free(struct fbt_recording *recording);

#endif
