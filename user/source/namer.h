/* SPDX-License-Identifier: GPL-2.0 */
/* Naming the addresses in stacks while they still mean something. */
#ifndef SOURCE_NAMER_H
#define SOURCE_NAMER_H

#include "kernel/device.h"
#include "record/user_stacks.h"

/* Set the first four and zero the rest. */
struct namer {
	struct device *device;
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
/* Has the writer bring it the addresses in the records that follow. */
void namer_hook(struct namer *namer);
/* A run of struct fbtrace_row. */
void namer_take_rows(struct namer *namer, const u8 *rows, size_t size);
/* Names where a branch probe's sites lead. */
void namer_take_targets(struct namer *namer, const struct probe *probe);
void namer_free(struct namer *namer);

#endif
