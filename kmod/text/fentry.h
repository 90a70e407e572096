/* SPDX-License-Identifier: GPL-2.0 */
/* Entries by jump, through ftrace. */
#ifndef FBT_TEXT_FENTRY_H
#define FBT_TEXT_FENTRY_H

#include "text/func.h"

enum fbtrace_refusal fbt_fentry_refusal(const struct fbt_func *func);
int fbt_fentry_arm(struct list_head *funcs);
void fbt_fentry_disarm(struct list_head *funcs);
void fbt_fentry_abandon(struct fbt_func *func);
bool fbt_fentry_is_stranded(void);

#endif
