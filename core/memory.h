/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The instructions that use a script's own memory. */
#ifndef FBT_CORE_MEMORY_H
#define FBT_CORE_MEMORY_H

#include "core/host.h"

/* Runs those from ADDRESS to FIND. */
enum fbtrace_fault fbt_memory_step(struct fbt_firing *firing, struct fbt_machine *machine,
				   const struct fbtrace_insn *insn);

/* Runs a FIND that has no keys. */
enum fbtrace_fault fbt_memory_find_own(struct fbt_firing *firing, struct fbt_machine *machine,
				       const struct fbtrace_insn *insn);

/* The scratch that is not in use, if it has @size bytes; or NULL. It starts at a whole word. */
static inline char *fbt_scratch_room(const struct fbt_memory *memory, u64 size)
{
	const struct fbt_area *scratch = &memory->areas[FBTRACE_AREA_SCRATCH];

	return scratch->base && size <= scratch->size &&
			       memory->scratch_used <= scratch->size - size ?
		       (char *)scratch->base + memory->scratch_used :
		       NULL;
}

/* Interrupts may be off, and a traced task may have chosen the strings. */
static inline bool fbt_afford(struct fbt_memory *memory, u64 bytes)
{
	if (bytes > FBTRACE_MAX_WORK - memory->work)
		return false;
	memory->work += bytes;
	return true;
}

/* Keeps that many bytes of the room, to the end of the firing. */
static inline void fbt_scratch_keep(struct fbt_memory *memory, u32 size)
{
	memory->scratch_used += (size + sizeof(u64) - 1) & -sizeof(u64);
}

#endif
