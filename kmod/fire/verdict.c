// SPDX-License-Identifier: GPL-2.0
#include <linux/moduleparam.h>

#include "fire/verdict.h"
#include "fire/permit.h"
#include "fire/scope.h"
#include "fire/stream.h"

DEFINE_PER_CPU(unsigned long[1 + FBT_GATES], fbt_gates);
DEFINE_PER_CPU(u64, fbt_uncounted);

bool fbt_fast __ro_after_init = true;
module_param_named(fast, fbt_fast, bool, 0444);
MODULE_PARM_DESC(fast, "N sends every event down the slow path and interprets clauses, to compare");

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

static void admit(struct fbt_cpu *cpu, u32 context)
{
	struct fbt_sink *sink = cpu->sink;
	bool is_simple = sink->clock.by_tsc && !sink->counters && !cpu->renaming;

	fbt_watch_switches(sink, context, true);
	cpu->admit_in = context;
	if (is_simple)
		cpu->record_in = cpu->said_in;
	cpu->thread = fbt_thread_of(sink, current, context);
	if (is_simple && cpu->thread) {
		fbt_describe_current(sink, &cpu->thread->task, 0);
		cpu->where = fbt_where(context);
		cpu->frame_in = context;
	}
}

void fbt_keep_verdict(struct fbt_cpu *cpu, u32 context, bool is_said)
{
	struct fbt_sink *sink = cpu->sink;

	if (fbt_lane_of(context) != FBTRACE_LANE_MAIN)
		return;
	/* An event that the old verdict let in must not renew it behind the stop's back. */
	if (!READ_ONCE(sink->live)) {
		fbt_drop_verdict(cpu);
		return;
	}
	if (cpu->renaming && !strncmp(current->comm, cpu->new_name, TASK_COMM_LEN - 1))
		cpu->renaming = false;

	/* In the last steps of a switch, the gate is the next task's already. */
	if (sink->gate && cpu->gated == current)
		fbt_set_gate(sink, current);
	cpu->record_in = cpu->ignore_in = cpu->admit_in = cpu->frame_in = FBT_NO_CONTEXT;
	cpu->said_in = is_said && !cpu->renaming ? context : FBT_NO_CONTEXT;
	if (fbt_fast)
		fbt_grant(cpu->task, current, sink->exit_status);
	if (sink->has_user_roots && fbt_in_scope(sink, current, context))
		return;
	if (!fbt_wants_task(sink, current, context)) {
		fbt_watch_switches(sink, context, false);
		if (!fbt_is_launching(sink, current))
			cpu->ignore_in = context;
	} else if (!sink->max_depth) {
		admit(cpu, context);
	}
}

void fbt_keep_idle_verdict(struct fbt_cpu *cpu, u32 context)
{
	if (!fbt_fast || READ_ONCE(cpu->sink->is_in_use) ||
	    fbt_lane_of(context) != FBTRACE_LANE_MAIN)
		return;
	cpu->record_in = cpu->admit_in = cpu->said_in = cpu->frame_in = FBT_NO_CONTEXT;
	cpu->ignore_in = context;
	WRITE_ONCE(cpu->task, current);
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
