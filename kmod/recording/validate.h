/* SPDX-License-Identifier: GPL-2.0 */
/* Checking the probes that user space asks for, so that the rest can trust them. Takes no lock. */
#ifndef FBT_RECORDING_VALIDATE_H
#define FBT_RECORDING_VALIDATE_H

#include "recording/request.h"

int fbt_validate_requests(const struct fbtrace_add *add, const struct fbt_batch *batch);

#endif
