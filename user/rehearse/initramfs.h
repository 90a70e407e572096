/* SPDX-License-Identifier: GPL-2.0 */
/* The guest's files. */
#ifndef REHEARSE_INITRAMFS_H
#define REHEARSE_INITRAMFS_H

#include "base/text.h"

/* @job is a directory whose files are added, or NULL. Returns NULL, or a complaint to free. */
char *initramfs_make(struct text *archive, const char *module, const char *job);

#endif
