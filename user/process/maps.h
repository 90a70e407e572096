/* SPDX-License-Identifier: GPL-2.0 */
/* What a process has mapped now, and getting at those very files. */
#ifndef PROCESS_MAPS_H
#define PROCESS_MAPS_H

#include "process/task_events.h"

struct region {
	struct code_region code;
	bool is_code, is_writable, is_shared;
};

struct maps {
	VEC(struct region) list; /* in order; empty if it cannot be read */
};

struct maps maps_read(pid_t tid);
/* Returns NULL if nothing is mapped there. */
const struct region *maps_find(const struct maps *maps, u64 addr);
/* Without what the kernel adds for a file that has been deleted. */
char *region_path(const struct region *region);
void maps_free(struct maps *maps);

/* Is this where the executable of that thread is mapped, or may it be a library's code? */
bool region_is_executable(const struct region *region, pid_t tid);
bool region_may_be_library(const struct region *region);

/* These return a descriptor, or -1. The second looks in every other process's root. */
int open_mapped_file(pid_t pid, const struct code_region *region);
int open_through_others(const struct code_region *region);

#endif
