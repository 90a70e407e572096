/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From a probe that fires to its enablings. Interrupts are off throughout.
 *
 * fbt_fire is all that a provider needs. The rest is the shortcuts that it tries
 * for each enabling, which a provider may inline to save building an event. They
 * call nothing, and so need no guard.
 */
#ifndef FBT_FIRE_FIRE_H
#define FBT_FIRE_FIRE_H

#include <asm/msr.h>

#include "fire/probe.h"
#include "fire/sink.h"

void fbt_fire(const struct fbt_probe *probe, const struct fbt_event *event);

/* The events of traced tasks that have taken the slow path. */
DECLARE_PER_CPU(unsigned long, fbt_slow_events);

static __always_inline bool fbt_verdict_stands(const struct fbt_enabling *enabling)
{
	return likely(raw_cpu_read(enabling->cpus->task) == current && !raw_cpu_read(fbt_busy));
}

/* Is the last verdict on this CPU to record, with nothing to write first? If so, sets both. */
static __always_inline bool fbt_verdict_records(const struct fbt_enabling *enabling, u32 context,
						struct fbt_lane **lane, u64 *now)
{
	struct fbt_cpu *cpu = raw_cpu_ptr(enabling->cpus);

	/* No verdict has the guard's bits. */
	if (unlikely(cpu->task != current || (context | raw_cpu_read(fbt_busy)) != cpu->record_in))
		return false;
	/* In an encrypted guest this may trap into probed code, so read the lane after it. */
	*now = rdtsc();
	barrier();
	*lane = &cpu->streams[FBTRACE_LANE_MAIN].lane;
	return likely(fbt_lane_is_ready(*lane, *now, 0));
}

static __always_inline bool fbt_verdict_ignores(const struct fbt_enabling *enabling, u32 context)
{
	return fbt_verdict_stands(enabling) && raw_cpu_read(enabling->cpus->ignore_in) == context;
}

/* These two copy every register, which is quicker than counting those that are wanted. */
static __always_inline void fbt_write_entry(struct fbt_lane *lane, u64 now,
					    const struct fbt_enabling *enabling, const u64 *args,
					    const unsigned long *sp)
{
	const struct fbt_record record = {
		.tag = enabling->tag,
		.values = args,
		.nr_values = FBTRACE_MAX_ARGS,
		.has_call_site = true,
		.call_site_at = enabling->nr_values,
		.call_site = sp,
	};

	fbt_lane_write(lane, now, &record);
}

static __always_inline void fbt_write_return(struct fbt_lane *lane, u64 now, u32 tag,
					     const u64 *results)
{
	const struct fbt_record record = { tag, FBTRACE_MAX_RESULTS, results };

	fbt_lane_write(lane, now, &record);
}

static __always_inline bool fbt_screen_rejects(const struct fbtrace_program *program,
					       const u64 *values)
{
	u64 value;

	if (program->screen >= FBTRACE_SCREEN_VALUE)
		value = values[program->screen - FBTRACE_SCREEN_VALUE];
	else if (program->screen)
		value = program->screen == FBTRACE_SCREEN_PID ? current->tgid : current->pid;
	else
		return false;
	return (value & program->mask) - program->low > program->span;
}

static __always_inline bool fbt_tally_again(const struct fbt_enabling *enabling, u32 context)
{
	struct fbt_cpu *cpu = raw_cpu_ptr(enabling->cpus);

	if (cpu->task != current || cpu->tally_in != context || cpu->tally_tag != enabling->tag ||
	    raw_cpu_read(fbt_busy))
		return false;
	/* One instruction, since an NMI may count in this row too. */
	local_inc((local_t *)&cpu->tally->count);
	return true;
}

/* Deals with an event, if what the enabling's program would do is known without running it. */
static __always_inline bool fbt_screen(const struct fbt_enabling *enabling, const u64 *values,
				       u32 context)
{
	return READ_ONCE(enabling->shortcut) == FBT_SHORTCUT_SCREEN &&
	       (fbt_screen_rejects(enabling->clauses->program, values) ||
		fbt_tally_again(enabling, context));
}

#endif
