/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping probes in step with modules that come and go. All but init and exit need fbt_lock. */
#ifndef FBT_MODULES_H
#define FBT_MODULES_H

#include "probe.h"

extern struct list_head fbt_objects;

int fbt_modules_init(void);
void fbt_modules_exit(void);
struct fbt_object *fbt_object_find(const char *name);

void fbt_modules_follow(struct fbt_probe *probe);
unsigned int fbt_modules_points_taken(const struct fbt_probe *probe);
void fbt_modules_catch_up(struct fbt_recording *recording);
int fbt_modules_watch(struct fbt_recording *recording, const struct fbtrace_watch *watch);

/* Between modules.c and follow.c. */
void fbt_follow_arrival(struct fbt_recording *recording, struct fbt_object *object);
void fbt_follow_departure(struct fbt_recording *recording, struct fbt_object *object,
			  bool init_only);

#endif
