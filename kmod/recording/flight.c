// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>
#include <linux/smp.h>

#include "recording/control.h"
#include "recording/flight.h"

/* No event is half written when this interrupt is taken, and each later one sees the hold. */
static void publish_windows(void *data)
{
	struct fbt_cpu *cpu = data;
	int lane;

	for (lane = 0; lane < FBTRACE_LANES; lane++)
		fbt_lane_publish(&cpu->streams[lane].lane);
}

void fbt_flight_hold(struct fbt_recording *recording, struct fbtrace_hold *hold)
{
	struct fbt_sink *sink = &recording->sink;
	int cpu;

	set_bit(FBT_HELD_BY_READER, &sink->holds);
	hold->triggered = test_bit(FBT_HELD_BY_PROGRAM, &sink->holds);
	if (hold->triggered) {
		WRITE_ONCE(sink->quiet_until,
			   ktime_get_mono_fast_ns() + min_t(u64, hold->quiet, S64_MAX));
		smp_mb__before_atomic(); /* a program that finds the bit clear finds the time too */
		clear_bit(FBT_HELD_BY_PROGRAM, &sink->holds);
	}
	hold->passed_over = atomic_xchg(&sink->passed_over, 0);
	fbt_recording_sum_up(recording, &hold->status);

	cpus_read_lock();
	for_each_possible_cpu(cpu) {
		struct fbt_cpu *state = per_cpu_ptr(sink->cpus, cpu);

		if (smp_call_function_single(cpu, publish_windows, state, true))
			publish_windows(state);
	}
	cpus_read_unlock();
}

void fbt_flight_release(struct fbt_sink *sink)
{
	clear_bit_unlock(FBT_HELD_BY_READER, &sink->holds);
}
