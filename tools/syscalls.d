#!/usr/bin/env -S fbtrace trace -s
/* SPDX-License-Identifier: GPL-2.0 */
/* System calls, counted by program and name. */
#pragma D option quiet

syscall:::entry { @[execname, probefunc] = count(); }

END { printa("%-16s %-24s %@10d\n", @); }
