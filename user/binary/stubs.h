/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The stubs of a plan, and the patches that lead to them. They are made once, as if the
 * binary and the stubs were both at address 0, and are then fitted to each process.
 */
#ifndef BINARY_STUBS_H
#define BINARY_STUBS_H

#include "agent/image.h"
#include "binary/origins.h"
#include "binary/plan.h"

struct patch {
	u64 addr;
	u8 size;
	u8 distance_at; /* of a jump or a call to the stubs; or 0 */
	bool is_unwinders; /* it is in the function that has the unwinder's hook */
	u32 hole_stub; /* that it leads to, if it is in a hole */
	u8 before[AGENT_MAX_PATCH], after[AGENT_MAX_PATCH];
};

/* A thread that stands at @addr when the patches come must go on at @stub. */
struct detour {
	u64 addr;
	u32 stub;
};

/* A distance that leads back to the copy of @addr, and so may keep a thread inside. */
struct loop {
	u64 addr;
	u32 stub;
	bool is_unwinders;
};

struct import {
	char *name;
	u32 tag_at;
};

struct stubs {
	struct text code;
	VEC(u32) distances; /* where the code has one to the binary */
	VEC(struct import) imports; /* the tail calls that may chain, if the name is probed */
	VEC(struct patch) patches; /* in order */
	VEC(struct detour) detours; /* likewise */
	VEC(struct loop) loops;
	struct origins origins;
};

/* Every spot has its tag and trampoline by now. */
void stubs_assemble(struct stubs *stubs, const struct plan *plan,
		    const u64 trampolines[AGENT_TRAMPOLINES]);
/* These two return NULL if there is none. */
const struct patch *stubs_patch_at(const struct stubs *stubs, u64 addr);
const struct detour *stubs_detour_at(const struct stubs *stubs, u64 addr);
/* @distance is from the stubs to the binary's bias. The first fills a copy of the code. */
void stubs_fit(const struct stubs *stubs, u8 *code, s64 distance);
void patch_fit(const struct patch *patch, u8 *bytes, s64 distance);
void stubs_free(struct stubs *stubs);

#endif
