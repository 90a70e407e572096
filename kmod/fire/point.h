/* SPDX-License-Identifier: GPL-2.0 */
/* Firing the probes that are no part of a call: tracepoints and timers. */
#ifndef FBT_FIRE_POINT_H
#define FBT_FIRE_POINT_H

#include <linux/ptrace.h>

#include "fire/probe.h"

/* It suits any tracepoint: all parameters are words, and those past the registers are on the stack. */
void fbt_on_tracepoint(void *probe, u64 first, u64 second, u64 third, u64 fourth, u64 fifth);

/* Interrupts are off for the first. A profile minds the scope, and a tick does not. */
void fbt_fire_timer(const struct fbt_probe *probe, const struct pt_regs *regs, bool is_profile);
void fbt_fire_bookend(const struct fbt_probe *probe);

#endif
