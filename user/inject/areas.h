/* SPDX-License-Identifier: GPL-2.0 */
/* Memory for stubs, within a jump's reach of their binary and in the way of nothing. */
#ifndef INJECT_AREAS_H
#define INJECT_AREAS_H

#include "agent/image.h"
#include "inject/tracee.h"

/* @near is all that the binary maps. Returns 0 if no area that the process has will do. */
u64 areas_take(struct agent_process *process, struct agent_span near, u64 size);
bool area_is_in_reach(struct agent_span near, u64 start, u64 size);
/* Adds one that will. @may_move_heap is for a process that has not begun to use its heap. */
bool areas_add(struct agent_process *process, struct tracee *tracee, struct agent_span near,
	       u64 size, bool may_move_heap);

#endif
