/* SPDX-License-Identifier: GPL-2.0 */
/* Living with kprobes. */
#ifndef FBT_TEXT_KPROBE_H
#define FBT_TEXT_KPROBE_H

#include "text/func.h"

void fbt_kprobes_lock(void);
void fbt_kprobes_unlock(void);
bool fbt_kprobe_within(unsigned long start, unsigned long end);
bool fbt_kprobe_overlaps(const struct fbt_site *site);
void fbt_fence_raise(struct fbt_body *body);
void fbt_fence_lower(struct fbt_body *body);

#endif
