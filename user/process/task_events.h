/* SPDX-License-Identifier: GPL-2.0 */
/* Forks, execs, exits and new code of every process, in the order they happened. */
#ifndef PROCESS_TASK_EVENTS_H
#define PROCESS_TASK_EVENTS_H

#include <sys/types.h>

#include "base/base.h"

/* An executable mapping, as the kernel describes it. */
struct code_region {
	u64 start;
	u64 end;
	u64 offset;
	dev_t device;
	u64 inode; /* 0 without a file */
	char *path;
};

struct task_event {
	enum {
		TASK_FORK,
		TASK_EXEC,
		TASK_MMAP,
		TASK_EXIT
	} type;
	u64 time;
	u32 pid;
	u32 parent; /* TASK_FORK */
	struct code_region region; /* TASK_MMAP */
};

typedef void task_event_handler(void *context, const struct task_event *event);

/* Warns about CPUs that it cannot watch, and goes on without them. */
struct task_events *task_events_open(void);
/* Hands over at least the events that were complete when it was called. */
void task_events_read(struct task_events *events, task_event_handler *handle, void *context);
void task_events_close(struct task_events *events);

#endif
