/* SPDX-License-Identifier: GPL-2.0 */
/* Telling the user what went wrong in the sources while they recorded. */
#ifndef RECORD_FAULTS_H
#define RECORD_FAULTS_H

#include "trace/writer.h"

/* The user hears of it now, and whoever reads the trace later. */
void faults_warn(void *writer, const char *message);
void faults_add(struct fbtrace_status *sum, const struct fbtrace_status *status);
/* Warns of each kind of fault that has begun to falsify totals since @before. */
bool faults_announce(const struct fbtrace_status *before, const struct fbtrace_status *now);
/* Warns of each kind that there has been. */
void faults_sum_up(const struct fbtrace_status *status, struct writer *writer);

#endif
