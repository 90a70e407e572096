/* SPDX-License-Identifier: GPL-2.0 */
/* Waiting for probe context, which takes no lock, to be done with something. */
#ifndef FBT_BASE_GRACE_H
#define FBT_BASE_GRACE_H

/* Waits for every probe that is firing now. */
void fbt_fire_sync(void);
/* Waits until no task is still inside a slot or a trampoline that it is in now. */
void fbt_fire_drain(void);

#endif
