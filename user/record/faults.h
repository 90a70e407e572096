/* SPDX-License-Identifier: GPL-2.0 */
/* Telling the user what went wrong in the module while it recorded. */
#ifndef RECORD_FAULTS_H
#define RECORD_FAULTS_H

#include <fbtrace/ioctl.h>

#include "base/base.h"

/* Warns of each kind of fault that has begun to falsify totals since @before. */
void faults_announce(const struct fbtrace_status *before, const struct fbtrace_status *now);
/* Gives a message for each kind that there has been. */
void faults_sum_up(const struct fbtrace_status *status,
		   void (*warn)(void *data, const char *message), void *data);

#endif
