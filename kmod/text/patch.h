/* SPDX-License-Identifier: GPL-2.0 */
/* Taking sites from one state to another while other CPUs run them. */
#ifndef FBT_TEXT_PATCH_H
#define FBT_TEXT_PATCH_H

#include "text/func.h"

void fbt_patch_bytes(const struct fbt_site *site, enum fbtrace_engine engine, u8 *bytes);
void fbt_patch_apply(struct list_head *funcs);

#endif
