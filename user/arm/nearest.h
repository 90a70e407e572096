/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the instructions that can be probed on either side of one that cannot. */
#ifndef ARM_NEAREST_H
#define ARM_NEAREST_H

#include "kernel/device.h"
#include "lang/select.h"

#define NEAREST_REACH 32

void find_nearest_instructions(struct device *device, const struct selection *selection);

#endif
