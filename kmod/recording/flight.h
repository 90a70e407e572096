/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping a flight recorder's rings still for long enough to copy them. */
#ifndef FBT_RECORDING_FLIGHT_H
#define FBT_RECORDING_FLIGHT_H

#include "recording/recording.h"

/* The caller keeps the recording from stopping. No arming holds these up. */
void fbt_flight_hold(struct fbt_recording *recording, struct fbtrace_hold *hold);
void fbt_flight_release(struct fbt_sink *sink);

#endif
