/* SPDX-License-Identifier: GPL-2.0 */
/* Where a lock prefix, written over an instruction's first byte, is sure to trap. */
#ifndef FBT_TEXT_LOCK_PREFIX_H
#define FBT_TEXT_LOCK_PREFIX_H

#include "text/func.h"

void fbt_lock_engine_init(void);
enum fbtrace_refusal fbt_lock_engine_refusal(void);
bool fbt_lock_would_trap(const struct fbt_func *func, unsigned long addr, unsigned int length);

#endif
