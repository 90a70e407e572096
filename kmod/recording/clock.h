/* SPDX-License-Identifier: GPL-2.0 */
/* Choosing what a recording's ticks follow, and telling the recorder. */
#ifndef FBT_RECORDING_CLOCK_H
#define FBT_RECORDING_CLOCK_H

#include "recording/recording.h"

int fbt_clocks_init(void);
void fbt_clocks_exit(void);

struct fbtrace_time fbt_clock_sample(const struct fbt_clock *clock);
/* Has the kernel stopped trusting the TSC that this follows? */
bool fbt_clock_has_failed(const struct fbt_clock *clock);

/* The rest need fbt_lock. The first comes before the recording is live. */
u64 fbt_clock_surely_within(u64 ns);
/* Of one that has stopped. Its past goes along. */
void fbt_clock_move(struct fbt_clock *to, struct fbt_clock *from);
void fbt_clock_free(struct fbt_clock *clock);
void fbt_clock_start(struct fbt_recording *recording);
int fbt_clock_note(struct fbt_recording *recording);
/* Changes the source of a running recording, if it is no longer the right one. */
int fbt_clock_review(struct fbt_recording *recording);

#endif
