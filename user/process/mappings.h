/* SPDX-License-Identifier: GPL-2.0 */
/* Which process had which code mapped, and when. */
#ifndef PROCESS_MAPPINGS_H
#define PROCESS_MAPPINGS_H

#include "process/task_events.h"

/* Shared by every mapping of one file. */
struct code_file {
	dev_t device;
	u64 inode; /* 0 without a file, when the path is like "[vdso]" */
	char *path;
	u64 key;
	size_t users;
	struct elf_symbols *symbols; /* NULL until someone reads them; freed with the file */
	u32 unreachable_from; /* the last process through which it could not be opened */
};

struct mapping {
	u64 start;
	u64 end;
	u64 offset;
	u64 time;
	struct code_file *file;
};

struct mappings *mappings_start(bool watches_all);
void mappings_tell(struct mappings *mappings, const struct task_event *event);
void mappings_poll(struct mappings *mappings);
/* The result, if any, lasts until the next call. */
const struct mapping *mappings_find(struct mappings *mappings, u32 pid, u64 time, u64 addr);
void mappings_free(struct mappings *mappings);

#endif
