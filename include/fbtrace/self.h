/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A flight recorder inside a program, with no tool beside it. Link with libfbtrace.a, and
 * compile what is to be recorded with -fxray-instrument, or -pg -mfentry -minstrument-return=call.
 *
 *	fbtrace_self_start(0);
 *	...
 *	if (took > limit)
 *		fbtrace_self_save("slow.trace");
 *
 * Each returns 0 or a negative errno. Any thread may call them, but no signal handler.
 */
#ifndef FBTRACE_SELF_H
#define FBTRACE_SELF_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Each thread keeps its latest events, of 32 bytes, in a ring of that size: a power of two from
 * 4 KiB to 1 GiB, or 0 for 1 MiB. A later start forgets them, and takes only the same size or 0.
 */
int fbtrace_self_start(size_t ring_size);
/* The rings stay, and can still be saved. */
int fbtrace_self_stop(void);
/* Writes a trace, whole or not at all, and the recording goes on. -ENODATA if there is no event. */
int fbtrace_self_save(const char *path);

#ifdef __cplusplus
}
#endif

#endif
