/* SPDX-License-Identifier: GPL-2.0 */
/* What all that changes a process works with. */
#ifndef FOLLOW_WORKSHOP_H
#define FOLLOW_WORKSHOP_H

#include "follow/news.h"
#include "process/maps.h"
#include "program/patchings.h"

struct workshop {
	struct arena arena;
	struct patchings patchings;
	struct newsdesk desk;
	size_t types_told, patchings_told;
};

/* Tells the recorder of what has been planned. It comes before any of that can fire. */
void workshop_publish(struct workshop *shop);
/* And of the code that a process has. */
void workshop_tell_maps(struct workshop *shop, u32 pid, const struct maps *maps);

#endif
