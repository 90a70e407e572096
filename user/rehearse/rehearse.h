/* SPDX-License-Identifier: GPL-2.0 */
/* Trying the module on a kernel image in a throwaway guest: the host's half. */
#ifndef REHEARSE_REHEARSE_H
#define REHEARSE_REHEARSE_H

#include "kernel/checkup.h"

/* What is not named is searched for. */
struct rehearsal_options {
	const char *image, *module, *qemu;
	const char *job; /* a directory with a program to run in place of the steps */
	u64 step_limit; /* in nanoseconds */
	bool dry_run;
	/* Gets each finding as it is made. @log is NULL but for the last one of a failure. */
	void (*show)(const struct finding *finding, const char *log);
};

/* Returns whether it held. */
bool rehearse(const struct rehearsal_options *options);

#endif
