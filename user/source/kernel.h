/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel module as a source. */
#ifndef SOURCE_KERNEL_H
#define SOURCE_KERNEL_H

#include "kernel/counters.h"
#include "record/source.h"
#include "record/windows.h"
#include "source/notes.h"

/* Set the second part and zero the rest. Freeing the source closes @probing. */
struct kernel_source {
	struct event_source source;

	struct probing probing;
	struct fbtrace_start start; /* a ring size of 0 is the default */
	struct counters counters;
	bool standing; /* it records the standing probes */
	bool dry_run;
	bool prints; /* the tool does as it goes, so whoever reads that must not be traced */

	bool stopped;
	struct rings rings;
	struct notes notes;
	struct namer namer;
	struct user_stacks user_stacks;
	u64 next_check; /* for interference */

	/* Between a copy and its writing. */
	struct windows windows;
	struct text open_calls;
};

/* It must be a recorder's first source with rings, as those have the numbers of their CPUs. */
struct event_source *kernel_source(struct kernel_source *kernel);

#endif
