/* SPDX-License-Identifier: GPL-2.0 */
/* Choosing how to count each branch of a function. */
#ifndef FBT_TEXT_BRANCHES_H
#define FBT_TEXT_BRANCHES_H

#include "text/listing.h"

enum fbtrace_refusal fbt_plan_branches(struct fbt_inner *inner, struct fbt_listing *listing,
				       enum fbtrace_engine engine);

#endif
