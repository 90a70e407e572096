// SPDX-License-Identifier: GPL-2.0
#include "inject/changes.h"
#include "inject/force.h"
#include "inject/proc.h"

#define PAGE_BYTES 4096ULL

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

/* A patch may rely on any other of its function, so the tool's death must not come between two. */
bool code_changes_write(struct code_changes *changes)
{
	bool is_written = !changes->has_failed && !force_writes(changes->tid, write_all, changes) &&
			  !changes->has_failed;

	code_changes_drop(changes);
	return is_written;
}

void code_changes_drop(struct code_changes *changes)
{
	vec_for_each(stretch, &changes->stretches)
		text_free(&stretch->bytes);
	free(changes->stretches.items);
	*changes = (struct code_changes){ changes->memory, changes->tid };
}
