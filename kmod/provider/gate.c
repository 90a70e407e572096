// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>

#include "fire/verdict.h"
#include "provider/gate.h"

/* Gate 0 means none. */
static DECLARE_BITMAP(gates_taken, 1 + FBT_GATES) = { 1 };

bool fbt_gate_take(struct fbt_sink *sink)
{
	unsigned int gate = sink->gate ?: find_first_zero_bit(gates_taken, 1 + FBT_GATES);

	if (gate > FBT_GATES)
		return false;
	__set_bit(gate, gates_taken);
	WRITE_ONCE(sink->gate, gate);
	return true;
}

void fbt_gate_give_back(struct fbt_sink *sink)
{
	if (sink->gate)
		__clear_bit(sink->gate, gates_taken);
}

static void update_here(void *sink)
{
	fbt_set_gate(sink, current);
}

void fbt_gate_update(struct fbt_sink *sink)
{
	int cpu;

	if (!sink->gate)
		return;
	cpus_read_lock();
	on_each_cpu(update_here, sink, true);
	for_each_possible_cpu(cpu) {
		if (!cpu_online(cpu))
			per_cpu(fbt_gates, cpu)[sink->gate] = 0;
	}
	cpus_read_unlock();
}
