/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the slow path leaves for the fast ones, which test no task themselves.
 *
 * A verdict says that one task's events on this CPU are recorded, or ignored. A
 * branch's stub cannot afford even that, so a sink with branch probes has a gate
 * on every CPU, which is all ones while the task is traced. The stub masks the
 * address of its count with it, and through a closed gate counts in fbt_uncounted.
 */
#ifndef FBT_FIRE_VERDICT_H
#define FBT_FIRE_VERDICT_H

#include "fire/probe.h"
#include "fire/sink.h"

#define FBT_GATES 16

/* If not, no verdict is ever kept and no program compiled. */
extern bool fbt_fast;

DECLARE_PER_CPU(unsigned long[1 + FBT_GATES], fbt_gates);
DECLARE_PER_CPU(u64, fbt_uncounted);

/* @task runs on this CPU from now on. An interrupt goes with the task that it hits. */
void fbt_set_gate(const struct fbt_sink *sink, const struct task_struct *task);
/* Lets the fast path deal with the task's next events in this context. */
void fbt_keep_verdict(struct fbt_cpu *cpu, u32 context, bool is_said);
/* Standing probes stay armed between recordings. The next start takes this away. */
void fbt_keep_idle_verdict(struct fbt_cpu *cpu, u32 context);
/* For a program's exit(). Takes away every CPU's verdict and gate. */
void fbt_end_recording(struct fbt_cpu *own, u8 status, u64 time);

/* Takes one of the verdict's contexts. None has the guard's bits, so this is false inside that. */
#define fbt_verdict_says(cpu, which, context) \
	likely((cpu)->task == current && ((context) | raw_cpu_read(fbt_busy)) == (cpu)->which)
/* The same, for use inside the guard. */
#define fbt_verdict_said(cpu, which, context) ((cpu)->task == current && (context) == (cpu)->which)

/* Among all tasks, one's switches matter only once it may be inside a recorded call. */
static inline void fbt_watch_switches(struct fbt_sink *sink, u32 context, bool watch)
{
	if (sink->watched && !context && test_bit(current->pid, sink->watched) != watch)
		assign_bit(current->pid, sink->watched, watch);
}

#endif
