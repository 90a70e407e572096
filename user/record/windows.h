/* SPDX-License-Identifier: GPL-2.0 */
/* A copy of what a flight recorder's rings hold. */
#ifndef RECORD_WINDOWS_H
#define RECORD_WINDOWS_H

#include "record/rings.h"

struct window {
	u32 cpu;
	enum fbtrace_lane lane;
	bool wrapped;
	struct fbtrace_gap unmarked;
	u64 *words;
	size_t count;
	size_t to_end; /* of the lane's memory, from the first word */
};

struct windows {
	VEC(struct window) list;
};

/* The rings are held, or have stopped. */
struct windows windows_copy(const struct rings *rings);
/* Ends every lane at the same clock reading, so that no CPU's events outlast another's. */
int windows_write(const struct windows *windows, struct writer *writer, u64 until);
void windows_free(struct windows *windows);

#endif
