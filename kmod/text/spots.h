/* SPDX-License-Identifier: GPL-2.0 */
/* Making a spot of one instruction. */
#ifndef FBT_TEXT_SPOTS_H
#define FBT_TEXT_SPOTS_H

#include "text/listing.h"

/* What a recorder is told of a branch, or of a probed instruction. */
struct fbt_branch {
	unsigned long addr;
	unsigned long target; /* 0 if it is not fixed */
	const struct fbt_site *site; /* that serves it; NULL if none can */
	u8 kind;
	u8 length;
	u8 skip;
};

enum fbtrace_inner_kind fbt_step_kind(const struct fbt_step *step);
bool fbt_step_is_emulated(const struct fbt_step *step);
struct fbt_spot *fbt_spot_add(struct fbt_inner *inner, const struct fbt_listing *listing,
			      const struct fbt_step *step, enum fbtrace_engine engine);

#endif
