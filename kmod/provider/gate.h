/* SPDX-License-Identifier: GPL-2.0 */
/* Handing out the gates of fire/verdict.h. These need fbt_lock. */
#ifndef FBT_PROVIDER_GATE_H
#define FBT_PROVIDER_GATE_H

#include "fire/sink.h"

/* Returns false if they are all taken. */
bool fbt_gate_take(struct fbt_sink *sink);
void fbt_gate_give_back(struct fbt_sink *sink);
/* Sets it for the tasks that are running now. */
void fbt_gate_update(struct fbt_sink *sink);

#endif
