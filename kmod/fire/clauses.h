/* SPDX-License-Identifier: GPL-2.0 */
/* What happens around a program: frames, strings, and holding back until a call is slow. */
#ifndef FBT_FIRE_CLAUSES_H
#define FBT_FIRE_CLAUSES_H

#include "fire/firing.h"

/* Leaves the machine saying what is to be done. Returns false if that is held back, or dropped. */
bool fbt_clauses_run(struct fbt_firing *firing);
/* Adds to the output of an event that is recorded. Returns its values, which may be in @room. */
const u64 *fbt_clauses_complete(struct fbt_firing *firing, u64 *room);
/* Runs the root's program, outside any other. */
bool fbt_clauses_pass_root(struct fbt_firing *firing);

/*
 * Any CPU may look at any cell with these. The first is true if it is the frame of
 * a call that is held back, and would be wanted. The second puts the fields of an
 * open call into the machine, and any sample into the room that @sample points to,
 * or else clears that. Both are false if the call has returned meanwhile.
 */
bool fbt_copy_open_call(const struct fbt_frame *frame, struct fbt_frame *copy,
			struct fbtrace_task *task);
bool fbt_describe_open_call(const struct fbt_frame *frame, const struct fbt_frame *copy,
			    struct fbt_machine *machine, struct fbtrace_field **sample);

#endif
