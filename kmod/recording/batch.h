/* SPDX-License-Identifier: GPL-2.0 */
/* Adding to a recording's requests, whole or not at all. */
#ifndef FBT_RECORDING_BATCH_H
#define FBT_RECORDING_BATCH_H

#include "recording/request.h"

/* Needs fbt_lock, and takes the script. With @dry_run, describes the probes there and takes them back. */
int fbt_batch_add(struct fbt_recording *recording, const struct fbt_batch *batch,
		  struct fbt_buffer *dry_run);

#endif
