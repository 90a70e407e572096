// SPDX-License-Identifier: GPL-2.0
#include <sched.h>
#include <sys/wait.h>

#include "inject/changes.h"
#include "inject/proc.h"

#define PAGE_BYTES 4096ULL
#define HELPER_STACK_SIZE (64U << 10)

u8 *code_changes_at(struct code_changes *changes, u64 addr, size_t size)
{
	struct stretch_of_code *last =
		changes->stretches.count ? &changes->stretches.items[changes->stretches.count - 1] :
					   NULL;
	u64 start = addr & -PAGE_BYTES, end = (addr + size + PAGE_BYTES - 1) & -PAGE_BYTES, known;

	if (!last || start < last->addr || start > last->addr + last->bytes.length) {
		last = vec_add(&changes->stretches);
		*last = (struct stretch_of_code){ start };
	}
	known = last->addr + last->bytes.length;
	if (end > known && !memory_read(changes->memory, known,
					text_extend(&last->bytes, end - known), end - known))
		changes->has_failed = true;
	return changes->has_failed ? NULL : (u8 *)last->bytes.data + (addr - last->addr);
}

static int write_all(void *data)
{
	struct code_changes *changes = data;

	vec_for_each(stretch, &changes->stretches)
		changes->has_failed |= !memory_write(changes->memory, stretch->addr,
						     stretch->bytes.data, stretch->bytes.length);
	return 0;
}

/* A patch may rely on any other of its function, so a helper does it, whom a signal to us does not reach. */
bool code_changes_write(struct code_changes *changes)
{
	u8 *stack = xrealloc(NULL, HELPER_STACK_SIZE, 1);
	pid_t helper = changes->has_failed ? -1 :
					     clone(write_all, stack + HELPER_STACK_SIZE,
						   CLONE_VM | CLONE_VFORK | CLONE_FILES, changes);
	bool is_written = helper > 0 && waitpid(helper, NULL, __WALL) == helper &&
			  !changes->has_failed;

	free(stack);
	code_changes_drop(changes);
	return is_written;
}

void code_changes_drop(struct code_changes *changes)
{
	vec_for_each(stretch, &changes->stretches)
		text_free(&stretch->bytes);
	free(changes->stretches.items);
	*changes = (struct code_changes){ changes->memory };
}
