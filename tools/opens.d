#!/usr/bin/env -S fbtrace trace -s
/* SPDX-License-Identifier: GPL-2.0 */
/* Each file that is opened, and how that went. */
#pragma D option quiet

BEGIN { printf("%7s %-16s %4s %5s %s\n", "PID", "COMM", "FD", "ERRNO", "PATH"); }

/* At the return, the kernel has brought the name into memory. */
syscall:open:return, syscall:openat:return, syscall:openat2:return
{
	printf("%7d %-16s %4d %5d %s\n", pid, execname, errno ? -1 : retval, errno, filename);
}
