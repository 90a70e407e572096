/* SPDX-License-Identifier: GPL-2.0 */
/* What others can do to make an armed probe go quiet. fbtrace never stands in their way. */
#ifndef KERNEL_INTERFERENCE_H
#define KERNEL_INTERFERENCE_H

#include "base/map.h"
#include "trace/probe.h"

/* All zeroes is one that knows of no probe. */
struct interference {
	struct map functions; /* by "module/symbol": whether it has been warned about */
	VEC(char *) keys;
	bool needs_ftrace;
};

typedef void warn_fn(void *data, const char *message);

/* If not, there is no need to list the probes. */
bool interference_is_possible(void);
void interference_watch(struct interference *interference, const struct probe *probe);
/* Calls @warn once for each thing that it has not warned about before. */
void interference_check(struct interference *interference, warn_fn *warn, void *data);
void interference_free(struct interference *interference);

#endif
