/* SPDX-License-Identifier: GPL-2.0 */
/* The interrupt context of an event, and the guard against tracing ourselves. */
#ifndef FBT_FIRE_CONTEXT_H
#define FBT_FIRE_CONTEXT_H

#include <linux/cpumask.h>
#include <linux/kernel.h>
#include <linux/percpu.h>
#include <linux/preempt.h>
#include <linux/rcupdate.h>

#include <fbtrace/ring.h>

/* A "context" is these bits of the preempt count, as the probed function sees them. */
#define FBT_CONTEXT_MASK (NMI_MASK | HARDIRQ_MASK | SOFTIRQ_OFFSET)
#define FBT_NO_CONTEXT (~0U)

/* The kernel enters the int3 handler as if it were an NMI. */
#define FBT_INT3_CONTEXT (NMI_OFFSET + HARDIRQ_OFFSET)

/* The paravirtual forms leave nops behind, and only Xen PV needs them. */
static __always_inline unsigned long fbt_interrupts_off(void)
{
	unsigned long flags = native_save_fl();

	native_irq_disable();
	return flags;
}

static __always_inline void fbt_interrupts_restore(unsigned long flags)
{
	if (likely(flags & X86_EFLAGS_IF))
		native_irq_enable();
}

static __always_inline u32 fbt_context(void)
{
	return irq_count() & FBT_CONTEXT_MASK;
}

static __always_inline enum fbtrace_lane fbt_lane_of(u32 context)
{
	return context & NMI_MASK ? FBTRACE_LANE_NMI : FBTRACE_LANE_MAIN;
}

static inline enum fbtrace_context fbt_context_kind(u32 context)
{
	if (context & NMI_MASK)
		return FBTRACE_CONTEXT_NMI;
	if (context & HARDIRQ_MASK)
		return FBTRACE_CONTEXT_IRQ;
	return context ? FBTRACE_CONTEXT_SOFTIRQ : FBTRACE_CONTEXT_TASK;
}

/* An irq_work is lost, or never run, on a CPU that is coming, going, idle or suspending. */
static inline bool fbt_may_queue_work(void)
{
	return cpu_active(raw_smp_processor_id()) && system_state == SYSTEM_RUNNING &&
	       rcu_is_watching();
}

/*
 * The slow path calls the kernel, and what it calls may be probed. Those calls
 * are ours and are not events. They differ from a real NMI, the only other
 * thing that can happen with interrupts off, in being at the same NMI depth.
 * So this has one bit for each depth at which we are running.
 */
DECLARE_PER_CPU(u32, fbt_busy);

static __always_inline u32 fbt_depth_bit(u32 context)
{
	return 1U << ((context & NMI_MASK) >> NMI_SHIFT);
}

/* Interrupts are off for these three. */
static __always_inline bool fbt_is_own_call(u32 context)
{
	return raw_cpu_read(fbt_busy) & fbt_depth_bit(context);
}

/* Returns what the exit needs. */
static __always_inline u32 fbt_guard_enter(void)
{
	u32 saved = raw_cpu_read(fbt_busy);

	raw_cpu_write(fbt_busy, saved | fbt_depth_bit(fbt_context()));
	barrier();
	return saved;
}

static __always_inline void fbt_guard_exit(u32 saved)
{
	barrier();
	raw_cpu_write(fbt_busy, saved);
}

#endif
