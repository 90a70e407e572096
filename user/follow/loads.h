/* SPDX-License-Identifier: GPL-2.0 */
/* Patching what a process has loaded. Its code is not running yet, or else its threads are held. */
#ifndef FOLLOW_LOADS_H
#define FOLLOW_LOADS_H

#include "follow/workshop.h"
#include "inject/tracee.h"

/* Set the first part and zero the rest. */
struct loading {
	struct workshop *shop;
	pid_t tid;
	int memory;
	/* A thread that a helper holds, and that can make calls; or NULL to hold @tid if need be. */
	struct tracee *caller;
	/* Is told of each file, before its patches come. It may be NULL. */
	void (*on_load)(void *data, const struct patching *patching, const struct agent_load *load);
	void *data;

	struct maps maps;
	struct agent_process *process;
	bool is_unsafe; /* so the agent has to leave */
	bool is_incomplete; /* a file had no patching */
	bool has_failed; /* to patch a file, which must not be tried again once it runs */
};

/* Reads the maps, and finds the executable's patching. Returns NULL if that cannot be opened. */
const struct patching *loading_begin(struct loading *loading);
/* Plans for each file that is new, and no more. */
void loading_plan(struct loading *loading, const struct patching *executable);
/* That, and patches them. Returns false if the agent's memory is not as it should be. */
bool loading_patch(struct loading *loading, const struct patching *executable);
void loading_end(struct loading *loading);

#endif
