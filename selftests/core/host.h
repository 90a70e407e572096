/* SPDX-License-Identifier: GPL-2.0 */
/* A host for core/: threads in place of CPUs, and a pool that another thread feeds. */
#ifndef CORE_TEST_HOST_H
#define CORE_TEST_HOST_H

#include "core/pool.h"
#include "lib/harness.h"

#define WRITERS 3

extern struct fbt_pool pool;

/*
 * Runs @write on WRITERS threads at once. Meanwhile this thread keeps the pool fed,
 * up to @capacity chunks, and calls @watch, if there is one, again and again.
 */
void run_together(u32 capacity, void (*write)(unsigned int writer), void (*watch)(void));

#endif
