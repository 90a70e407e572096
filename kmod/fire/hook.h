/* SPDX-License-Identifier: GPL-2.0 */
/* Seeing a return that happens in another function, after a tail call. */
#ifndef FBT_FIRE_HOOK_H
#define FBT_FIRE_HOOK_H

#include "fire/site.h"

int fbt_hooks_prepare(void);
void fbt_hooks_exit(void);

bool fbt_hook_set(const struct fbt_site *exit, unsigned long *sp, u32 context);
void fbt_hook_rename(const struct fbt_site *exit, unsigned long *sp);

#endif
