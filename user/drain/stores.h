/* SPDX-License-Identifier: GPL-2.0 */
/* The aggregations and the dynamic variables that the processes share. */
#ifndef DRAIN_STORES_H
#define DRAIN_STORES_H

#include "drain/threads.h"
#include "record/source.h"

/* If it @takes the rows, they go. Returns false if some made no sense. */
bool stores_read_rows(struct user_threads *threads, bool takes, rows_fn *take, void *data);
/* Frees the variables that are garbage, if enough have been made since the last time. */
void stores_sweep(struct user_threads *threads);

#endif
