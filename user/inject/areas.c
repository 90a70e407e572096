// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>
#include <sys/syscall.h>

#include "inject/areas.h"

#define REACH 0x7fff0000ULL
#define ALIGNMENT 64
#define GRAIN 0x10000ULL
/* Enough for the libraries that come later, when a filter may forbid us to map more. */
#define USUAL_SIZE (32U << 20)
/* Lower down, a null pointer with an offset would find something to read. */
#define LOWEST 0x100000ULL
/* Between the heap and the libraries lie terabytes. */
#define HEAP_ROOM (1ULL << 40)

bool area_is_in_reach(struct agent_span near, u64 start, u64 size)
{
	return (start + size > near.end ? start + size : near.end) -
		       (start < near.start ? start : near.start) <
	       REACH;
}

u64 areas_take(struct agent_process *process, struct agent_span near, u64 size)
{
	size = (size + ALIGNMENT - 1) & -ALIGNMENT;
	for (struct agent_area *area = process->areas; area < process->areas + process->nr_areas;
	     area++) {
		if (area->used <= area->end && size <= area->end - area->used &&
		    area_is_in_reach(near, area->used, size)) {
			area->used += size;
			return area->used - size;
		}
	}
	return 0;
}

/* Heaps grow up from a program and stacks down to the libraries, so below a binary is safe from both. */
static u64 find_gap(const struct maps *maps, struct agent_span near, u64 size)
{
	for (size_t i = maps->list.count; i--;) {
		const struct code_region *below = i ? &maps->list.items[i - 1].code : NULL;
		u64 end = maps->list.items[i].code.start & -GRAIN,
		    floor = below ? below->end : LOWEST;

		if (end <= near.start && end > floor && end - floor >= size &&
		    area_is_in_reach(near, end - size, size) &&
		    (!below || strcmp(below->path, "[heap]") != 0 || end - floor > HEAP_ROOM))
			return end - size;
	}
	return 0;
}

/* A large program at a fixed address has too little below it. Its heap can as well start higher. */
static u64 take_from_heap(struct tracee *tracee, struct agent_span near, u64 size)
{
	u64 start = (TRACEE_CALL(tracee, SYS_brk, 0) + GRAIN - 1) & -GRAIN;

	if (!area_is_in_reach(near, start, size) ||
	    TRACEE_CALL(tracee, SYS_brk, start + size + GRAIN) != (long)(start + size + GRAIN))
		return 0;
	return TRACEE_CALL(tracee, SYS_mprotect, start, size, PROT_READ | PROT_EXEC) ? 0 : start;
}

static u64 map_in_gap(struct tracee *tracee, struct agent_span near, u64 size)
{
	struct maps maps = maps_read(tracee->tid);
	u64 start = find_gap(&maps, near, size);

	maps_free(&maps);
	return start && TRACEE_CALL(tracee, SYS_mmap, start, size, PROT_READ | PROT_EXEC,
				    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE,
				    -1) == (long)start ?
		       start :
		       0;
}

bool areas_add(struct agent_process *process, struct tracee *tracee, struct agent_span near,
	       u64 size, bool may_move_heap)
{
	u64 least = (size + GRAIN - 1) & -GRAIN, start;

	if (process->nr_areas == AGENT_MAX_AREAS)
		return false;
	size = least + USUAL_SIZE;
	start = map_in_gap(tracee, near, size);
	if (!start) {
		size = least;
		start = map_in_gap(tracee, near, size) ?:
				may_move_heap	       ? take_from_heap(tracee, near, size) :
							 0;
	}
	if (start)
		process->areas[process->nr_areas++] =
			(struct agent_area){ start, start, start + size };
	return start;
}
