#!/usr/bin/env -S fbtrace trace -s
/* SPDX-License-Identifier: GPL-2.0 */
/* How long tasks wait for a CPU, in microseconds. */
#pragma D option quiet

tracepoint:sched:sched_wakeup, tracepoint:sched:sched_wakeup_new { ready[p->pid] = timestamp; }

tracepoint:sched:sched_switch
{
	/* A task that could go on is back in the queue at once. */
	ready[prev->pid] = prev->pid && (preempt || !prev_state) ? timestamp : 0;
	if (ready[next->pid]) {
		@[next->comm] = quantize((timestamp - ready[next->pid]) / 1000);
		ready[next->pid] = 0;
	}
}
