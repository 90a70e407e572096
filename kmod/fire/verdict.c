// SPDX-License-Identifier: GPL-2.0
#include "fire/verdict.h"
#include "fire/permit.h"
#include "fire/scope.h"
#include "fire/stream.h"

DEFINE_PER_CPU(unsigned long[1 + FBT_GATES], fbt_gates);
DEFINE_PER_CPU(u64, fbt_uncounted);

void fbt_set_gate(const struct fbt_sink *sink, const struct task_struct *task)
{
	unsigned long *gate = &(*raw_cpu_ptr(&fbt_gates))[READ_ONCE(sink->gate)];

	raw_cpu_write(sink->cpus->gated, task);
	if (!READ_ONCE(sink->gate))
		return;
	if (fbt_sink_is_on(sink) && fbt_wants_task(sink, task, 0))
		fbt_grant(*gate, ~0UL, sink->exit_status);
	else
		WRITE_ONCE(*gate, 0);
}

void fbt_keep_verdict(struct fbt_cpu *cpu, u32 context, bool written)
{
	struct fbt_sink *sink = cpu->sink;

	if (fbt_lane_of(context) != FBTRACE_LANE_MAIN)
		return;
	if (cpu->renaming && !strncmp(current->comm, cpu->new_name, TASK_COMM_LEN - 1))
		cpu->renaming = false;

	/* In the last steps of a switch, the gate is the next task's already. */
	if (sink->gate && cpu->gated == current)
		fbt_set_gate(sink, current);
	cpu->record_in = FBT_NO_CONTEXT;
	cpu->ignore_in = FBT_NO_CONTEXT;
	cpu->tally_in = FBT_NO_CONTEXT;
	fbt_grant(cpu->task, current, sink->exit_status);
	if (!fbt_wants_task(sink, current, context)) {
		fbt_watch_switches(sink, context, false);
		if (!fbt_is_launching(sink, current))
			cpu->ignore_in = context;
	} else if (written && !cpu->renaming && sink->clock.by_tsc && !sink->counters &&
		   !sink->max_depth) {
		cpu->record_in = context;
	}
}

void fbt_keep_tally(struct fbt_cpu *cpu, const struct fbt_enabling *enabling,
		    struct fbtrace_row *row, u32 context)
{
	if (fbt_lane_of(context) != FBTRACE_LANE_MAIN)
		return;
	/* A verdict that still stands serves the task's other probes. */
	if (cpu->task != current || cpu->renaming)
		fbt_keep_verdict(cpu, context, false);
	cpu->tally_in = cpu->renaming ? FBT_NO_CONTEXT : context;
	cpu->tally_tag = enabling->tag;
	cpu->tally = row;
}

void fbt_end_recording(struct fbt_cpu *own, u8 status, u64 time)
{
	struct fbt_sink *sink = own->sink;
	int cpu;

	if (cmpxchg(&sink->exit_status, -1, status) >= 0)
		return;
	WRITE_ONCE(sink->end, time);
	/* The fast path would go on alone, and leave a trace with holes. */
	for_each_possible_cpu(cpu) {
		fbt_drop_verdict(per_cpu_ptr(sink->cpus, cpu));
		WRITE_ONCE(per_cpu(fbt_gates, cpu)[sink->gate], 0);
	}
	fbt_alert_reader(own);
}
