/* SPDX-License-Identifier: GPL-2.0 */
/* Naming the addresses in stacks while they still mean something. */
#ifndef RECORD_NAMER_H
#define RECORD_NAMER_H

#include "kernel/device.h"
#include "record/user_stacks.h"

/* A key has no time of its own. */
#define TIME_OF_KEYS (~0ULL)

/* Set the first four and zero the rest. */
struct namer {
	const struct device *device;
	struct writer *writer; /* its live trace remembers the names that it has been given */
	const struct symbols *symbols; /* with every load of a module since the start */
	struct user_stacks *users;

	VEC(struct module_code) modules; /* oldest first */
	size_t objects_seen;
	struct map calls; /* the pairs of call site and callee that have been looked into */
	struct map looked_up; /* in this round, by address */
	bool may_be_stale; /* a module has come or gone in this round */
	struct text name;
};

void namer_note_module(struct namer *namer);
void namer_round(struct namer *namer);
void namer_take(struct namer *namer, struct fields fields, u64 ticks);
void namer_take_place(struct namer *namer, struct place place, u64 ticks);
/* Names the function that made a tail call of @callee, if the call site led elsewhere first. */
void namer_take_call(struct namer *namer, u64 call_site, u64 callee, u64 ticks);
/* Names where a branch probe's sites lead. */
void namer_take_targets(struct namer *namer, const struct probe *probe);
void namer_free(struct namer *namer);

#endif
