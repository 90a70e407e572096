/* SPDX-License-Identifier: GPL-2.0 */
/* Telling the user what became of the functions that their specs meant. */
#ifndef ARM_EXPLAIN_H
#define ARM_EXPLAIN_H

#include "kernel/device.h"
#include "lang/select.h"

/* Explains the refusals that leave the spec with nothing, and fails. */
int explain_refusals(struct device *device, const struct selection *selection,
		     const struct match *match);
void note_surprises(const struct selection *selection);
void note_late_surprises(const struct selection *selection);

#endif
