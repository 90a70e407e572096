/* SPDX-License-Identifier: GPL-2.0 */
/* The memory of a recording's rings, which belongs to the file that maps it. */
#ifndef FBT_RECORDING_RING_H
#define FBT_RECORDING_RING_H

#include <linux/mm_types.h>

#include "fire/sink.h"

struct fbt_ring {
	struct fbtrace_ring_page *page; /* the lanes follow */
	size_t size;
};

struct fbt_ring *fbt_rings_alloc(struct fbt_sink *sink, size_t size, size_t updates_size);
void fbt_rings_free(struct fbt_ring *rings);
int fbt_rings_mmap(const struct fbt_ring *rings, struct vm_area_struct *vma);
bool fbt_rings_worth_reading(const struct fbt_ring *rings, bool in_flight);

#endif
