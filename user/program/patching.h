/* SPDX-License-Identifier: GPL-2.0 */
/* All that it takes to patch one binary in any process of a recording. */
#ifndef PROGRAM_PATCHING_H
#define PROGRAM_PATCHING_H

#include "inject/arena.h"
#include "program/describe.h"
#include "trace/file.h"

struct patching {
	u32 number;
	char *path;
	const char *why_not; /* it is not patched at all, or NULL */
	bool is_go, uses_gs;
	unsigned int blindness;
	unsigned int blindness_without; /* that it would be, if this were not patched */
	struct text found; /* as a choosing has it */
	VEC(struct info_item) facts; /* for the trace */
	VEC(GElf_Phdr) segments;
	struct agent_span code;

	struct stubs stubs;
	VEC(u64) semaphores;
	const struct agent_span *probed; /* in the image */
	const struct agent_undo *undos; /* likewise */
	u32 nr_probed, nr_undos;
	struct agent_origins origins; /* likewise */
	struct map exports; /* the names that other files can call, whose returns are probed */
};

/* Puts its sites into the image, and adds their descriptions, for a trace, to @probes. */
int patching_make(struct patching *patching, struct choosing *choosing, struct arena *arena,
		  struct text *probes);
void patching_free(struct patching *patching);

#endif
