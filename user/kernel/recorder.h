/* SPDX-License-Identifier: GPL-2.0 */
/* Moving a running recording from the module into a trace. */
#ifndef KERNEL_RECORDER_H
#define KERNEL_RECORDER_H

#include "kernel/device.h"
#include "kernel/interference.h"
#include "kernel/prototypes.h"
#include "kernel/rings.h"

struct recorder {
	struct device *device;
	struct prototypes *prototypes;
	struct fbtrace_start start;
	struct clock_pair first_sample;
	struct rings rings;
	struct writer writer;
	struct probes notes;
	struct interference interference;
	u64 next_check;
};

/* Set @device, @prototypes and @start, and zero the rest. Events pile up from here on. */
int recorder_start(struct recorder *recorder);
/* Starts the trace, and describes the machine and the probes in it. */
int recorder_attach(struct recorder *recorder, int fd, const char *name, const char *command);
int recorder_round(struct recorder *recorder);
/* Stops the recording and completes the trace, unless @failed. */
int recorder_finish(struct recorder *recorder, bool failed);
void recorder_free(struct recorder *recorder);

#endif
