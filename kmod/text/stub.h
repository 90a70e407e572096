/* SPDX-License-Identifier: GPL-2.0 */
/* The code that stands in for a run of a function's instructions, and counts its branches. */
#ifndef FBT_TEXT_STUB_H
#define FBT_TEXT_STUB_H

#include "text/listing.h"

#define FBT_MAX_RUN_BYTES 48
#define FBT_MAX_RUN_BRANCHES 6

/* Steps that control can enter only at the first. */
struct fbt_run {
	struct fbt_step *first, *end;
	bool counts_next; /* the step after it is an indirect call, which stays where it is */
};

/* Gives the spot a stub to resume at. Returns false if there is no room. */
bool fbt_stub_create(struct fbt_spot *spot, const struct fbt_listing *listing,
		     const struct fbt_run *run);
/* Needs no lock. Nothing can be in the stub any more. */
void fbt_stub_free(struct fbt_spot *spot);
void fbt_stubs_exit(void);

#endif
