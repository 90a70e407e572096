#!/usr/bin/env -S fbtrace trace -s
/* SPDX-License-Identifier: GPL-2.0 */
/* Each program that starts, with its arguments. */
#pragma D option quiet

BEGIN { printf("%7s %7s %s\n", "PID", "PPID", "COMMAND"); }

this char *at;
inline char *end = (char *)curtask->mm->arg_end;
inline string word = this->at < end ? strjoin(" ", this->at) : "";
inline char *next = this->at + strlen(word);

tracepoint:sched:sched_process_exec
{
	this->at = (char *)curtask->mm->arg_start;
	printf("%7d %7d%s", pid, ppid, word);
	printf("%s", (this->at = next, word));
	printf("%s", (this->at = next, word));
	printf("%s", (this->at = next, word));
	printf("%s", (this->at = next, word));
	printf("%s", (this->at = next, word));
	printf("%s\n", next < end ? " ..." : "");
}
