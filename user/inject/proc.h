/* SPDX-License-Identifier: GPL-2.0 */
/* What /proc says of a thread and its process. */
#ifndef INJECT_PROC_H
#define INJECT_PROC_H

#include <sys/types.h>

#include "base/base.h"

struct proc_status {
	char comm[16];
	char state;
	u32 pid, ppid, tracer, uid, gid;
	u32 inner_pid, inner_tid; /* in its own namespace */
	u32 filters; /* of seccomp */
	bool is_strict; /* seccomp's first mode, which allows four system calls */
	bool no_new_privs;
};

/* Returns false if it has gone. */
bool proc_status(pid_t tid, struct proc_status *status);
bool proc_comm(pid_t tid, char comm[16]);
/* Its id in the unified hierarchy, or 0. */
u64 proc_cgroup(pid_t tid);

struct pids {
	VEC(pid_t) list;
};

/* The threads of a process, or with 0 all processes. */
struct pids proc_list(pid_t pid);
/* A thread of it that has not ended, as the first may have; or 0. */
pid_t live_thread(pid_t pid);
/* Opens its memory for reading and writing, or returns -1. */
int proc_memory(pid_t tid);
bool memory_read(int memory, u64 addr, void *to, size_t size);
bool memory_write(int memory, u64 addr, const void *from, size_t size);

#endif
