/* SPDX-License-Identifier: GPL-2.0 */
/* What a site runs outside its function. */
#ifndef FBT_TEXT_SLOT_H
#define FBT_TEXT_SLOT_H

#include "fire/site.h"

bool fbt_slot_alloc(struct fbt_site *site);
void fbt_slot_free(struct fbt_site *site);
unsigned long fbt_slot_addr(const struct fbt_site *site);
void fbt_slot_fill(struct fbt_site *site);

#endif
