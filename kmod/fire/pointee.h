/* SPDX-License-Identifier: GPL-2.0 */
/* Recording what arguments point to: strings, socket addresses, and the names of things. */
#ifndef FBT_FIRE_POINTEE_H
#define FBT_FIRE_POINTEE_H

#include "fire/firing.h"

/*
 * @wanted has a bit for each argument. One that cannot be read is left out, and so is shown as
 * the pointer that it is. Returns those.
 */
u8 fbt_put_pointees(struct fbt_firing *firing, u8 wanted, const u64 *args, unsigned int nr_args);

#endif
