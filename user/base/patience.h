/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Giving up on an output that takes nothing, once the tool is meant to stop. Its
 * descriptor is then replaced, so every write to it fails, whoever makes that.
 */
#ifndef BASE_PATIENCE_H
#define BASE_PATIENCE_H

#include <signal.h>

#include "base/base.h"

/* Watches standard output and error. The tool is to stop once one of @signals is pending. */
void patience_begin(const sigset_t *signals);
/* Watches one more in place of the last; none if @fd is negative. */
void patience_watch(int fd);
/* It is also to stop at this time of CLOCK_MONOTONIC. */
void patience_stop_at(u64 deadline);
/* Watching takes a timer, which need not wake a tool that is writing nothing. */
void patience_rest(bool rests);

/* Why a write to @fd failed. */
const char *output_error(int fd, int error);

#endif
