/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Numbered blocks in a temporary file. A thread compresses and writes them,
 * since that takes as long as making them. All are written before any is read.
 */
#ifndef BROWSE_SPOOL_H
#define BROWSE_SPOOL_H

#include "base/text.h"

/* Returns NULL on failure. */
struct spool *spool_open(void);
void spool_close(struct spool *spool);

/* Takes the bytes, and leaves @block empty. Returns false once a write has failed. */
bool spool_add(struct spool *spool, struct text *block);
/* Waits for the last write. Fails if any did. */
int spool_finish(struct spool *spool);
/* The first block is number 0. Exits if the file has become unreadable. */
void spool_read(struct spool *spool, size_t number, void *bytes, size_t size);

#endif
