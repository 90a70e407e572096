/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping requests in step with modules that come and go. Everything here needs fbt_lock. */
#ifndef FBT_RECORDING_FOLLOW_H
#define FBT_RECORDING_FOLLOW_H

#include "recording/request.h"

void fbt_follow(struct fbt_request *request);
struct fbt_request *fbt_follow_twin(const struct fbt_request *request, enum fbtrace_point point);
void fbt_follow_catch_up(struct fbt_recording *recording);

void fbt_follow_arrival(struct fbt_recording *recording, struct fbt_object *object);
void fbt_follow_departure(struct fbt_recording *recording, struct fbt_object *object,
			  bool init_only);

#endif
