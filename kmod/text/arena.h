/* SPDX-License-Identifier: GPL-2.0 */
/* Where the native code of scripts lives. */
#ifndef FBT_TEXT_ARENA_H
#define FBT_TEXT_ARENA_H

#include "fire/script.h"

/* Nothing can run the script during either. A program that finds no room stays interpreted. */
void fbt_arena_add(struct fbt_script *script);
void fbt_arena_remove(struct fbt_script *script);
size_t fbt_arena_used(void);

#endif
