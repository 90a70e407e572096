/* SPDX-License-Identifier: GPL-2.0 */
/* What probe context knows about probes inside a function: its branches, or one instruction. */
#ifndef FBT_FIRE_SPOT_H
#define FBT_FIRE_SPOT_H

#include <linux/percpu.h>
#include <linux/ptrace.h>

#include <fbtrace/ioctl.h>

#include "fire/site.h"

struct fbt_inner {
	struct fbt_probe probe;
	struct fbtrace_count __percpu *counts; /* by branch */
	unsigned int gate;

	/* The rest is kept by the code that patches. */
	union {
		struct hlist_node link; /* in the function */
		struct llist_node dead;
	};
	struct fbt_func *func;
	unsigned int users;
	unsigned int nr_spots;
	unsigned int nr_branches;
	struct fbt_spot *spots; /* by address within each part */
	struct fbt_branch *branches; /* or the one instruction */
	u8 *code; /* the function's parts, end to end, as they were before any probe */
};

/*
 * A patch inside a function. Its kind says what a trap there must do to stand
 * in for it, so one that leads to a stub is a jump to that, or a call of it.
 */
struct fbt_spot {
	struct fbt_site site;
	struct fbt_inner *inner;
	struct fbt_stub_page *page;
	u8 planned; /* the engine; a jump's stub does the counting */
	u8 frameless_words; /* see fbt_frameless_words */
	bool is_wide; /* its jump covers the start of another instruction */
};

static inline struct fbt_spot *fbt_spot_of(const struct fbt_site *site)
{
	return container_of((struct fbt_site *)site, struct fbt_spot, site);
}

/* Interrupts are off. @destination is 0 for a branch that was not taken. */
void fbt_count_branch(const struct fbt_inner *inner, const struct fbt_site *site, u64 destination,
		      u32 context);
void fbt_fire_instruction(const struct fbt_spot *spot, const struct pt_regs *regs, u32 context);

#endif
