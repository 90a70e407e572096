/* SPDX-License-Identifier: GPL-2.0 */
/* What one event of a call means for the next: frames, split functions, and the graph's depth. */
#ifndef FBT_FIRE_CALLS_H
#define FBT_FIRE_CALLS_H

#include "fire/firing.h"

/* These two bracket a firing that has clauses. The second is for a return that has a frame. */
void fbt_call_find(struct fbt_firing *firing);
void fbt_call_leave(struct fbt_firing *firing);
/* Gives an entry its frame, if there is room. */
void fbt_call_add_frame(struct fbt_firing *firing);

/* Accounts for the event, and says whether it is inside and not too deep. */
bool fbt_graph_step(struct fbt_firing *firing);

#endif
