/* SPDX-License-Identifier: GPL-2.0 */
/* Telling recorders of modules, and letting them add probes first. These need fbt_lock. */
#ifndef FBT_RECORDING_GREETING_H
#define FBT_RECORDING_GREETING_H

#include "recording/recording.h"
#include "text/object.h"

/* Adds a note for each module that was loaded after @known. */
int fbt_modules_describe(struct fbt_recording *recording, u64 known);
void fbt_tell_recorder(struct fbt_recording *recording, const struct fbt_object *object,
		       enum fbtrace_note kind);
/* Drops fbt_lock meanwhile. */
void fbt_wait_for_welcome(u64 load);
/* The recording holds up no module any more, up to the one with this load. */
void fbt_modules_welcome(struct fbt_recording *recording, u64 load);

#endif
