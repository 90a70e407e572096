/* SPDX-License-Identifier: GPL-2.0 */
/* Putting the agent's memory into a process, and giving its threads their slots. */
#ifndef INJECT_INSTALL_H
#define INJECT_INSTALL_H

#include "inject/arena.h"
#include "inject/tracee.h"

/* The tracee makes calls. Returns why it could not, or NULL. */
const char *install_agent(struct arena *arena, struct tracee *tracee);

/* Points its GS base at a new slot, or at nobody's if there is none. Returns the slot, or -1. */
int install_thread(struct arena *arena, struct tracee *tracee, u32 flags,
		   struct agent_span signal_stack);
/* From now on its agent makes no system call. */
void install_silence(struct arena *arena, int memory);

#endif
