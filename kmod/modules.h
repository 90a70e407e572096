/* SPDX-License-Identifier: GPL-2.0 */
/* The list of objects whose text is in memory. All but init and exit need fbt_lock. */
#ifndef FBT_MODULES_H
#define FBT_MODULES_H

#include "recording.h"
#include "probe.h"

extern struct list_head fbt_objects;

int fbt_modules_init(void);
void fbt_modules_exit(void);
struct fbt_object *fbt_object_find(const char *name);

/* Adds a note for each module that was loaded after @last_load. */
int fbt_modules_describe(struct fbt_recording *recording, u64 last_load);
/* The recording holds up no module any more, up to the one with this load. */
void fbt_modules_welcome(struct fbt_recording *recording, u64 load);

#endif
