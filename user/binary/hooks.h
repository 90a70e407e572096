/* SPDX-License-Identifier: GPL-2.0 */
/* Where the agent has to be called, whatever is probed: see agent/hooks.c. */
#ifndef BINARY_HOOKS_H
#define BINARY_HOOKS_H

#include "binary/spots.h"

/* Quick, and errs towards yes. The second needs no survey. */
bool piece_may_need_hooks(const struct binary *binary, const struct piece *piece);
bool binary_may_need_hooks(const struct binary *binary, const struct pieces *pieces);
void spots_add_hooks(struct spots *spots, const struct routine *routine);
/* What keeps it from having probes besides, or 0. */
enum obstacle hooks_obstacle(const struct routine *routine);

/* What the agent cannot know if this hook is missing. */
enum blindness {
	BLIND_TO_THREADS = 1 << 0,
	BLIND_TO_EXEC = 1 << 1,
	BLIND_TO_FILTERS = 1 << 2,
	BLIND_TO_LOADS = 1 << 3,
};

unsigned int hook_blindness(const struct spot *hook);
/* The same for a function that cannot be patched at all. */
unsigned int piece_blindness(const struct binary *binary, const struct piece *piece);

#endif
