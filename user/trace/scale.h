/* SPDX-License-Identifier: GPL-2.0 */
/* The buckets that a histogram can have. Each is known by the value that its rows' keys end in. */
#ifndef TRACE_SCALE_H
#define TRACE_SCALE_H

#include "trace/outputs.h"

#define MAX_BUCKETS 131072

/* In rising order. */
struct scale {
	VEC(__int128) values;
};

/* Are the output's numbers those of some histogram, and not of too large a one? */
bool scale_is_sound(const struct output *output);
/* Takes a sound one. The caller frees the items. */
struct scale scale_of(const struct output *output);

#endif
