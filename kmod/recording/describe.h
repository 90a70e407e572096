/* SPDX-License-Identifier: GPL-2.0 */
/* Telling user space of a recording's enablings, and what they have counted. These need fbt_lock. */
#ifndef FBT_RECORDING_DESCRIBE_H
#define FBT_RECORDING_DESCRIBE_H

#include "recording/request.h"

int fbt_request_describe(const struct fbt_request *request, struct fbt_buffer *buffer);
int fbt_requests_describe(const struct fbt_recording *recording, struct fbt_buffer *buffer);

void fbt_counts_reset(struct fbt_recording *recording);
/* Keeps them for the recorder, since the request is about to lose its probe. */
void fbt_counts_retire(const struct fbt_request *request);
int fbt_counts_gather(const struct fbt_recording *recording, struct fbt_buffer *buffer);

#endif
