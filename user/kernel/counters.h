/* SPDX-License-Identifier: GPL-2.0 */
/* Perf events, by the names that perf gives them. */
#ifndef KERNEL_COUNTERS_H
#define KERNEL_COUNTERS_H

#include "kernel/device.h"

#define MAX_COUNTER_NAME 32

/* All zeroes is none. */
struct counters {
	struct fbtrace_counters request;
	char names[FBTRACE_MAX_COUNTERS][MAX_COUNTER_NAME];
};

/* Adds those of "NAME[,NAME]...". */
int counters_parse(struct counters *counters, const char *text);
/* Notes the PMUs of a hybrid CPU, from that directory of sysfs. Fails if a counter fits only one. */
int counters_find_pmus(struct counters *counters, const char *directory);
/* Comes before the recording starts. */
int counters_open(struct counters *counters, const struct device *device);

#endif
