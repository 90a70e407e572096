/* SPDX-License-Identifier: GPL-2.0 */
/* Writing to text, many sites at a time. */
#ifndef FBT_TEXT_POKE_H
#define FBT_TEXT_POKE_H

#include <linux/types.h>

void fbt_poke(unsigned long addr, const u8 *bytes, size_t length);
void fbt_poke_flush(void);
void fbt_poke_sync(void);

#endif
