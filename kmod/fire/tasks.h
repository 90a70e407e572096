/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The fast path knows a task only by its address. These tracepoint probes tell
 * it when that is no longer enough, keep the set of traced processes, and record
 * when the watched tasks leave a CPU, are woken, and come back.
 */
#ifndef FBT_FIRE_TASKS_H
#define FBT_FIRE_TASKS_H

#include "compat/compat.h"

struct cgroup;

/* @data is the sink. */
FBT_SWITCH_CALLBACK(fbt_on_switch, data, preempt, prev, next);
void fbt_on_waking(void *data, struct task_struct *task);
void fbt_on_rename(void *data, struct task_struct *task, const char *name);
void fbt_on_new_task(void *data, struct task_struct *task, fbt_clone_flags_t clone_flags);
void fbt_on_move(void *data, struct cgroup *to, const char *path, struct task_struct *task,
		 bool with_threads);
void fbt_on_task_free(void *data, struct task_struct *task);

#endif
