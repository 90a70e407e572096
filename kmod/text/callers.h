/* SPDX-License-Identifier: GPL-2.0 */
/* What the recorder asks about callers' addresses. It must not wait for anyone's arming, so no lock. */
#ifndef FBT_TEXT_CALLERS_H
#define FBT_TEXT_CALLERS_H

#include <fbtrace/ioctl.h>

int fbt_look_up(struct fbtrace_lookup *lookup);
int fbt_find_tail_caller(struct fbtrace_tail_caller *request);

#endif
