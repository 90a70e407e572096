/* SPDX-License-Identifier: GPL-2.0 */
/* The path of a file, as /proc/PID/fd has it, but with no lock and no trust in any pointer. */
#ifndef FBT_FIRE_PATH_H
#define FBT_FIRE_PATH_H

#include "fire/firing.h"

/* Returns its length, or -1. All @room bytes at @to may change. */
int fbt_write_path(const struct fbt_firing *firing, enum fbtrace_pointee kind, u64 addr, char *to,
		   u32 room);

#endif
