/* SPDX-License-Identifier: GPL-2.0 */
/* The pools of rethooks, which follow tail calls. */
#ifndef FBT_TEXT_HOOKS_H
#define FBT_TEXT_HOOKS_H

/* Must succeed before any return is probed. Callers serialise. */
int fbt_hooks_prepare(void);
void fbt_hooks_exit(void);

#endif
