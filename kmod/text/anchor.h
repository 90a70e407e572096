/* SPDX-License-Identifier: GPL-2.0 */
#ifndef FBT_TEXT_ANCHOR_H
#define FBT_TEXT_ANCHOR_H

void fbt_fentry_anchor(void);

#endif
