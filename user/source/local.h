/* SPDX-License-Identifier: GPL-2.0 */
/* BEGIN, END and ticks that the tool fires itself, with no module and no privilege. */
#ifndef SOURCE_LOCAL_H
#define SOURCE_LOCAL_H

#include "arm/probing.h"
#include "record/source.h"
#include "source/host.h"

/* It cannot fly. Freeing the source closes @probing. */
struct event_source *local_source(struct probing *probing, const struct host_share *share);

#endif
