#!/usr/bin/env -S fbtrace trace -s
/* SPDX-License-Identifier: GPL-2.0 */
/* How long system calls take, in microseconds. */
#pragma D option quiet

syscall:::entry { self->start = timestamp; }

/* A new task returns from a call that it never made. */
syscall:::return /self->start/
{
	@calls[probefunc] = count();
	@total[probefunc] = sum(timestamp - self->start);
	@most[probefunc] = max(timestamp - self->start);
	self->start = 0;
}

END
{
	normalize(@total, 1000);
	normalize(@most, 1000);
	printf("%-24s %12s %10s %10s\n", "CALL", "TOTAL", "MAX", "COUNT");
	printa("%-24s %@12d %@10d %@10d\n", @total, @most, @calls);
}
