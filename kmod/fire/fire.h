/* SPDX-License-Identifier: GPL-2.0 */
/* From a probe that fires to its enablings. Interrupts are off throughout. */
#ifndef FBT_FIRE_FIRE_H
#define FBT_FIRE_FIRE_H

#include "fire/context.h"
#include "fire/probe.h"

/* Gives the event to an enabling, which may be NULL, and to those after it. */
void fbt_fire_from(const struct fbt_enabling *enabling, const struct fbt_event *event);

/* This is all that a provider needs. One that cannot afford to build the event has ways.h. */
static inline void fbt_fire(const struct fbt_probe *probe, const struct fbt_event *event)
{
	fbt_fire_from(READ_ONCE(probe->first), event);
}

/* The events of traced tasks that have taken the slow path. */
DECLARE_PER_CPU(unsigned long, fbt_slow_events);

#endif
