/* SPDX-License-Identifier: GPL-2.0 */
/* The instructions with which a stub counts a branch. */
#ifndef BINARY_COUNTERS_H
#define BINARY_COUNTERS_H

#include "binary/insn.h"
#include "binary/origins.h"
#include "binary/survey.h"

/*
 * Adds one to a word of the thread's struct agent_counts, with one instruction so that a signal
 * handler cannot come between. The program is to go on at @next.
 */
void counter_assemble(struct text *code, struct origins *origins, const struct survey *survey,
		      u32 word, u64 next);

#endif
