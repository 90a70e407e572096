/* SPDX-License-Identifier: GPL-2.0 */
/* Saying in a trace which builds were probed, so that no other's debug info is used for it. */
#ifndef SOURCE_BUILD_IDS_H
#define SOURCE_BUILD_IDS_H

#include "kernel/device.h"
#include "trace/writer.h"

/* All zeroes is one that knows of no module. */
struct build_ids {
	struct map modules; /* by name */
};

/* Call it each round with the new probes: a module is armed before sysfs shows it. */
void build_ids_write(struct build_ids *ids, const struct probes *probes, struct writer *writer);
void build_ids_free(struct build_ids *ids);

#endif
