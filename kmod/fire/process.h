/* SPDX-License-Identifier: GPL-2.0 */
/* What programs can learn of the current task, beyond its ids and its name. */
#ifndef FBT_FIRE_PROCESS_H
#define FBT_FIRE_PROCESS_H

#include "fire/firing.h"

/* Those from FBTRACE_VARIABLE_PPID to FBTRACE_VARIABLE_TASK_TIME. */
u64 fbt_process_variable(struct fbt_firing *firing, enum fbtrace_variable variable);
/* Adds to its time, if a program has ever asked for that. */
void fbt_task_leaves_cpu(struct fbt_cpu *cpu, const struct task_struct *task);
/* As @ns sees it, or 0. The task need not be there. */
u32 fbt_peek_thread_id(const struct task_struct *task, const struct pid_namespace *ns);
void fbt_describe_other(const struct fbt_sink *sink, struct fbtrace_task *to,
			const struct task_struct *task);

#endif
