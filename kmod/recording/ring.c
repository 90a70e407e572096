// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/signal.h>
#include <linux/vmalloc.h>

#include "compat/compat.h"
#include "recording/ring.h"

#define NMI_LANE_SHARE 8

static size_t lane_size(size_t ring_size, enum fbtrace_lane lane)
{
	if (lane == FBTRACE_LANE_MAIN)
		return ring_size;
	return max_t(size_t, ring_size / NMI_LANE_SHARE, FBTRACE_RING_MIN);
}

static size_t total_size(size_t ring_size, size_t updates_size)
{
	return PAGE_SIZE + lane_size(ring_size, FBTRACE_LANE_MAIN) +
	       lane_size(ring_size, FBTRACE_LANE_NMI) + updates_size;
}

/* Returns the offset of what follows it. */
static size_t place_lane(struct fbt_ring *ring, struct fbtrace_lane_control *control,
			 struct fbt_stream *stream, size_t offset, size_t size)
{
	*stream = (struct fbt_stream){};
	fbt_lane_init(&stream->lane, control, (void *)ring->page + offset, size / sizeof(u64));
	control->offset = offset;
	return offset + size;
}

static int alloc_ring(struct fbt_ring *ring, struct fbt_cpu *state, int cpu, size_t ring_size,
		      size_t updates_size)
{
	size_t offset = PAGE_SIZE;
	int lane;

	ring->size = total_size(ring_size, updates_size);
	ring->page = vzalloc_node(ring->size, cpu_to_node(cpu));
	if (!ring->page)
		return -ENOMEM;

	for (lane = 0; lane < FBTRACE_LANES; lane++) {
		offset = place_lane(ring, &ring->page->lanes[lane], &state->streams[lane], offset,
				    lane_size(ring_size, lane));
		if (state->sink->flight)
			fbt_lane_fly(&state->streams[lane].lane, &state->sink->holds);
	}
	place_lane(ring, &ring->page->updates, &state->updates, offset, updates_size);
	return 0;
}

/* Gives every CPU of the sink a ring. Returns them, indexed by CPU, or an error. */
struct fbt_ring *fbt_rings_alloc(struct fbt_sink *sink, size_t size, size_t updates_size)
{
	struct fbt_ring *rings;
	int cpu;

	/* Asking vmalloc for too much would set off the OOM killer. */
	if (total_size(size, updates_size) / PAGE_SIZE * num_present_cpus() >
	    si_mem_available() / 2)
		return ERR_PTR(-E2BIG);
	rings = kvcalloc(nr_cpu_ids, sizeof(*rings), GFP_KERNEL);
	if (!rings)
		return ERR_PTR(-ENOMEM);

	/* Firmware lists far more CPUs than will ever be plugged in, so those get little. */
	for_each_possible_cpu(cpu) {
		size_t most = cpu_present(cpu) ? FBTRACE_RING_MAX : SZ_256K;
		int err = -EINTR;

		if (!fatal_signal_pending(current))
			err = alloc_ring(&rings[cpu], per_cpu_ptr(sink->cpus, cpu), cpu,
					 min(size, most), min(updates_size, most));
		if (err) {
			fbt_rings_free(rings);
			return ERR_PTR(err);
		}
	}
	return rings;
}

void fbt_rings_free(struct fbt_ring *rings)
{
	int cpu;

	if (!rings)
		return;
	for_each_possible_cpu(cpu)
		vfree(rings[cpu].page);
	kvfree(rings);
}

/* A mapping may be short, so that the control page can say how long the whole is. */
int fbt_rings_mmap(const struct fbt_ring *rings, struct vm_area_struct *vma)
{
	const unsigned long stride = FBTRACE_RING_STRIDE >> PAGE_SHIFT;
	unsigned long cpu = vma->vm_pgoff / stride, length = vma->vm_end - vma->vm_start, offset;

	if (cpu >= nr_cpu_ids || !rings[cpu].page)
		return -ENXIO;
	if (vma->vm_pgoff % stride || length > rings[cpu].size || !(vma->vm_flags & VM_SHARED))
		return -EINVAL;

	/* A child that kept the mapping would keep the probes too. */
	vm_flags_set(vma, VM_DONTCOPY | VM_DONTEXPAND | VM_DONTDUMP);
	for (offset = 0; offset < length; offset += PAGE_SIZE) {
		struct page *page = vmalloc_to_page((void *)rings[cpu].page + offset);
		int err = vm_insert_page(vma, vma->vm_start + offset, page);

		if (err)
			return err;
	}
	return 0;
}

/* Reads only shared memory. A reader that scribbles there misleads only itself. */
static bool is_worth_reading(const struct fbtrace_lane_control *control)
{
	return READ_ONCE(control->head) - READ_ONCE(control->tail) >=
	       READ_ONCE(control->words) / FBT_WAKES_PER_LAP / 2;
}

bool fbt_rings_worth_reading(const struct fbt_ring *rings, bool in_flight)
{
	int cpu, lane;

	for_each_possible_cpu(cpu) {
		if (is_worth_reading(&rings[cpu].page->updates))
			return true;
		for (lane = 0; !in_flight && lane < FBTRACE_LANES; lane++) {
			if (is_worth_reading(&rings[cpu].page->lanes[lane]))
				return true;
		}
	}
	return false;
}
