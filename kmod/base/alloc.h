/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Zeroed memory for what there is one of for every function. With kmalloc's
 * powers of two, a third of it would be waste.
 */
#ifndef FBT_BASE_ALLOC_H
#define FBT_BASE_ALLOC_H

#include <linux/types.h>

/* Needs fbt_lock. */
void *fbt_alloc(size_t size);
void fbt_free(void *object, size_t size);
void fbt_alloc_exit(void);

#endif
