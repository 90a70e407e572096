/* SPDX-License-Identifier: GPL-2.0 */
/* Making what a recording's requests have claimed or released take effect. These need fbt_lock. */
#ifndef FBT_RECORDING_COMMIT_H
#define FBT_RECORDING_COMMIT_H

#include "recording/request.h"

/* Patches the text for the requests that were just bound and makes them live, or unbinds them. */
int fbt_requests_arm(struct fbt_recording *recording);
void fbt_requests_unbind_staged(struct fbt_recording *recording);
/* Restores the text that was released, and frees the requests that have no point left. */
void fbt_requests_sweep(struct fbt_recording *recording);

/* -ENOENT, and nothing is removed, if any of the ascending @ids is unknown. */
int fbt_requests_delete(struct fbt_recording *recording, const u32 *ids, unsigned int count);
void fbt_requests_clear(struct fbt_recording *recording);

#endif
