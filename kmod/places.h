/* SPDX-License-Identifier: GPL-2.0 */
/* What the recorder asks about addresses. It must not wait for anyone's arming, so no lock. */
#ifndef FBT_PLACES_H
#define FBT_PLACES_H

#include <fbtrace/ioctl.h>

int fbt_place_look_up(struct fbtrace_lookup *lookup);
int fbt_place_find_tail_caller(struct fbtrace_tail_caller *request);

#endif
