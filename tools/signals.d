#!/usr/bin/env -S fbtrace trace -s
/* SPDX-License-Identifier: GPL-2.0 */
/* Each signal that is sent, by whom and to whom. */
#pragma D option quiet

BEGIN { printf("%7s %-16s %6s %7s %s\n", "PID", "COMM", "SIGNAL", "TO", "COMM"); }

tracepoint:signal:signal_generate
{
	printf("%7d %-16s %6d %7d %s\n", pid, execname, sig, task->tgid, task->comm);
}
