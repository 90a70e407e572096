/* SPDX-License-Identifier: GPL-2.0 */
#ifndef FBT_FIRE_TRAP_H
#define FBT_FIRE_TRAP_H

#include <linux/notifier.h>

extern struct notifier_block fbt_trap_notifier;

/* Returns true if the lock prefix at its site trapped, as it does on real CPUs. */
bool fbt_lock_trial(void);
extern const u8 fbt_lock_trial_site[];

#endif
