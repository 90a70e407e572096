/* SPDX-License-Identifier: GPL-2.0 */
/* Changing the code of a process: all of a set of changes, even if the tool is killed meanwhile. */
#ifndef INJECT_CHANGES_H
#define INJECT_CHANGES_H

#include <sys/types.h>

#include "base/text.h"

struct stretch_of_code {
	u64 addr;
	struct text bytes; /* whole pages */
};

/* Set the first two and zero the rest. */
struct code_changes {
	int memory;
	pid_t tid; /* as force_writes() takes it */
	VEC(struct stretch_of_code) stretches;
	bool has_failed;
};

/* Returns the bytes that are there now, to be changed; or NULL. A binary's come in order. */
u8 *code_changes_at(struct code_changes *changes, u64 addr, size_t size);
/* Frees them. */
bool code_changes_write(struct code_changes *changes);
void code_changes_drop(struct code_changes *changes);

#endif
