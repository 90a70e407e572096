/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PROCESS_READERS_H
#define PROCESS_READERS_H

#include "base/base.h"

/*
 * Finds the processes that run because we print: those that read our standard
 * output, be it a pipe or a pseudo-terminal, and those that read theirs in turn.
 * Returns how many pids it stored.
 */
size_t find_output_readers(u32 *pids, size_t capacity);

#endif
