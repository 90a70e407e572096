/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Where indirect branches have led. The trampoline counts most, and leaves the rest to this. */
#ifndef AGENT_TARGETS_H
#define AGENT_TARGETS_H

#include "agent/write.h"

void count_target(const struct visit *visit);

#endif
