/* SPDX-License-Identifier: GPL-2.0 */
/* What one event of a call means for the next: frames, split functions, and the graph's depth. */
#ifndef FBT_FIRE_CALLS_H
#define FBT_FIRE_CALLS_H

#include "fire/sink.h"

/* The call that an event belongs to. */
struct fbt_call {
	struct fbt_thread *thread;
	struct fbt_frame *frame; /* NULL if it has none */
	bool is_new; /* and not a part that its head has called */
};

/* These two bracket an event of a rich tap. */
void fbt_call_find(struct fbt_call *call, struct fbt_cpu *cpu, const struct fbt_tap *tap,
		   const struct fbt_event *event);
void fbt_call_leave(struct fbt_call *call, struct fbt_cpu *cpu, const struct fbt_event *event);
/* Gives an entry its frame, if there is room. */
void fbt_call_add_frame(struct fbt_call *call, struct fbt_cpu *cpu, const struct fbt_event *event);

/* Accounts for an event of the current task, and says whether it is inside and not too deep. */
bool fbt_graph_step(struct fbt_cpu *cpu, const struct fbt_tap *tap, const struct fbt_event *event);

#endif
