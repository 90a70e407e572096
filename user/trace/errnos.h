/* SPDX-License-Identifier: GPL-2.0 */
#ifndef TRACE_ERRNOS_H
#define TRACE_ERRNOS_H

#include "base/base.h"

#define MAX_ERRNO 4095

/* "ENOENT" for -2, and the kernel's own errors too. NULL if @value is no error. */
const char *errno_name(s64 value);
/* 2 for "ENOENT"; 0 if there is no such error. */
int errno_number(const char *name);

#endif
