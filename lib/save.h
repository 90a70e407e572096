/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* A snapshot as a trace. */
#ifndef LIB_SAVE_H
#define LIB_SAVE_H

#include "lib/snapshot.h"

/* Returns 0 or a negative errno. */
int fbtrace_snapshot_write(const struct snapshot *snapshot, const char *path);

#endif
