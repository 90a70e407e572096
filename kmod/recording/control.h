/* SPDX-License-Identifier: GPL-2.0 */
/* Starting, stopping and ending a recording. All but fbt_recording_sum_up need fbt_lock. */
#ifndef FBT_RECORDING_CONTROL_H
#define FBT_RECORDING_CONTROL_H

#include "recording/recording.h"
#include "recording/ring.h"

/* What the file that records brings, and keeps after the stop. */
struct fbt_outfit {
	struct fbt_stores stores;
	struct fbt_counters *counters;
	struct fbt_ring *rings;
};

/* Sets the rings last, with a release. @pids is the list in @start. */
int fbt_recording_start(struct fbt_recording *recording, struct fbtrace_start *start,
			const u32 *pids, struct fbt_outfit *outfit);
/* Gives a running recording whatever its requests have come to need. */
int fbt_recording_equip(struct fbt_recording *recording);
/* Enables typed events, until the stop or the end. */
int fbt_recording_hear_typed(struct fbt_recording *recording);
void fbt_recording_sum_up(const struct fbt_recording *recording, struct fbtrace_status *status);
void fbt_recording_stop(struct fbt_recording *recording, struct fbtrace_status *status);
/* It has been stopped. */
void fbt_recording_destroy(struct fbt_recording *recording);

#endif
