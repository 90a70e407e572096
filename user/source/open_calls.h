/* SPDX-License-Identifier: GPL-2.0 */
/* The calls that the module holds back, and that are slow already though they have not returned. */
#ifndef SOURCE_OPEN_CALLS_H
#define SOURCE_OPEN_CALLS_H

#include "kernel/device.h"
#include "trace/writer.h"

/* Adds a run of struct fbtrace_open_call to @calls. */
int open_calls_read(struct device *device, struct text *calls);
/* They come after every other record. */
void open_calls_write(const struct text *calls, struct writer *writer);

#endif
