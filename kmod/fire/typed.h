/* SPDX-License-Identifier: GPL-2.0 */
/* Firing the probe of typed events, of which there is one for all types. */
#ifndef FBT_FIRE_TYPED_H
#define FBT_FIRE_TYPED_H

#include <fbtrace/kernel.h>

#include "fire/probe.h"

/* An event is its type's id, and then a field for each value. */
#define FBT_MAX_TYPED_WORDS (1 + 2 * FBTRACE_MAX_FIELDS + FBTRACE_MAX_PAYLOAD / sizeof(u64))

/* Room to put one together in, at each depth of NMI. A trap counts as one. */
#define FBT_TYPED_DEPTHS 4

struct fbt_typed_room {
	u64 words[FBT_TYPED_DEPTHS][FBT_MAX_TYPED_WORDS];
};

extern struct fbt_typed_room __percpu *fbt_typed_room;
extern struct fbt_probe fbt_typed_probe;

/* Reads only the sizes of the values. Fails as fbtrace_emit does. */
int fbt_typed_check(const struct fbt_typed *typed);
/* @checked is 0, or -EMSGSIZE for one that is only to be counted. */
void fbt_typed_fire(const struct fbt_typed *typed, int checked, bool ignores_scope);

#endif
