/* SPDX-License-Identifier: GPL-2.0 */
/* The perf events that a recording reads, which belong to the file that asked for them. */
#ifndef FBT_RECORDING_PERF_H
#define FBT_RECORDING_PERF_H

#include "fire/sink.h"

struct fbt_counters *fbt_counters_create(struct fbtrace_counters *request);
void fbt_counters_free(struct fbt_counters *counters);

#endif
