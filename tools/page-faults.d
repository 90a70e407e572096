#!/usr/bin/env -S fbtrace trace -s
/* SPDX-License-Identifier: GPL-2.0 */
/* Page faults in mapped files, by program and file. */
#pragma D option quiet

handle_mm_fault:entry /vma->vm_file/
{
	@[execname, path(vma->vm_file)] = count();
}

END { printa("%-16s %-40s %@10d\n", @); }
