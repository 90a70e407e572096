/* SPDX-License-Identifier: GPL-2.0 */
/* All that is known of a rehearsal, for a bug report. */
#ifndef REHEARSE_LOG_H
#define REHEARSE_LOG_H

#include "rehearse/props.h"
#include "rehearse/qemu.h"

/* Returns the path of a new file, to be freed, or NULL after explaining why there is none. */
char *log_write(const struct props *props, const struct qemu *qemu, const struct verdict *verdict);

#endif
