/* SPDX-License-Identifier: GPL-2.0 */
/* Choosing a recording's tasks as it starts, and keeping up with them. These need fbt_lock. */
#ifndef FBT_RECORDING_SCOPE_H
#define FBT_RECORDING_SCOPE_H

#include "fire/sink.h"

/* @pids is the list in @start. The next undoes this, even after a failure. */
int fbt_scope_set(struct fbt_sink *sink, struct fbtrace_start *start, const u32 *pids);
void fbt_scope_clear(struct fbt_sink *sink);

int fbt_tasks_follow(struct fbt_sink *sink);
void fbt_tasks_unfollow(struct fbt_sink *sink);

#endif
