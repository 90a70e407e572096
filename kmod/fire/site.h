/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What probe context knows about patched text.
 *
 * A task can be preempted in a site's slot, or on the way from there to the
 * first instruction that disables interrupts. So unlike an enabling, a site is
 * freed only after the grace period of fbt_fire_drain.
 */
#ifndef FBT_FIRE_SITE_H
#define FBT_FIRE_SITE_H

#include "fire/layout.h"
#include "fire/probe.h"

#define FBT_JUMP_SIZE 5
#define FBT_MAX_PATCH 6 /* a call with a prefix */

/* The two probes of a function, which all its sites lead to. */
struct fbt_boundary {
	struct fbt_probe probes[FBTRACE_POINTS];
	unsigned long addr; /* of the function */
	unsigned long generation; /* of the plan for its returns: a hook from another is stale */
	struct fbt_site *entry; /* where calls are noticed */

	/*
	 * An exit that is not patched. If there is one, every call has its
	 * return hooked on entry, and the other exits only put their name to it.
	 */
	struct fbt_site *blind_exit;

	const struct fbt_inner *branches; /* if they are counted */
};

struct fbt_site {
	unsigned long addr;
	struct fbt_site *next; /* in the table */
	struct fbt_boundary *boundary;
	unsigned long resume; /* does what the instruction would have done; follows ftrace's nop */
	u32 tag_step; /* added to an enabling's tag */
	u32 slot; /* 0 for none */
	u16 branch; /* its number, while it is counted */
	u8 kind;
	u8 length;
	u8 operand; /* by kind: the register, the condition, or where a displacement starts */

	/* The rest is kept by the code that patches. */
	u8 original[FBT_MAX_PATCH];
	u8 engine; /* in the text now */
	u8 exit_engine; /* while returns are probed */
	u8 count_engine; /* of a tail call, while branches are counted */
	bool was_patched; /* a trap here may be ours */
	u8 has_room : 1; /* for a jump. Not bool, of which sparse gets the size wrong */
	u8 lock_traps : 1;
	u8 slot_filled : 1;
};

static inline bool fbt_site_is_spot(const struct fbt_site *site)
{
	return site->kind >= FBTRACE_INNER_CONDITIONAL;
}

/* These two are not for spots. */
static inline bool fbt_site_is_exit(const struct fbt_site *site)
{
	return site->kind >= FBTRACE_SITE_RETURN;
}

static inline bool fbt_site_is_tail(const struct fbt_site *site)
{
	return site->kind >= FBTRACE_SITE_TAIL;
}

/* Every chain ends in a site whose addresses are 0, which saves the fast path a test for NULL. */
extern struct fbt_site *fbt_entry_table[FBT_TABLE_SIZE]; /* ftrace's nops, by what follows them */
extern struct fbt_site *fbt_site_table[FBT_TABLE_SIZE]; /* the rest */

static __always_inline struct fbt_site **fbt_bucket(struct fbt_site **table, unsigned long addr)
{
	return (void *)table + (addr & FBT_TABLE_MASK);
}

static __always_inline struct fbt_site *fbt_chain_find(struct fbt_site *site, unsigned long addr)
{
	for (; unlikely(site->addr != addr); site = READ_ONCE(site->next)) {
		if (!site->addr)
			return NULL;
	}
	return site;
}

/* For an @addr of 0, both find the end of a chain. */
static __always_inline struct fbt_site *fbt_site_find(unsigned long addr)
{
	return fbt_chain_find(READ_ONCE(*fbt_bucket(fbt_site_table, addr)), addr);
}

static __always_inline struct fbt_site *fbt_entry_find(unsigned long addr)
{
	return fbt_chain_find(READ_ONCE(*fbt_bucket(fbt_entry_table, addr + FBT_JUMP_SIZE)), addr);
}

/* Where a call stands at one of its ends. @sp points at its return address. */
struct fbt_stand {
	unsigned long *sp;
	const unsigned long *bp;
};

#define FBT_STAND(regs) ((struct fbt_stand){ (unsigned long *)(regs)->sp, &(regs)->bp })

static __always_inline struct fbt_event fbt_entry_event(unsigned long function, const u64 *args,
							struct fbt_stand stand, u32 context)
{
	return (struct fbt_event){
		.kind = FBTRACE_KIND_ENTRY,
		.values = args,
		.nr_values = FBTRACE_MAX_ARGS,
		.function = function,
		.ip = function,
		.sp = stand.sp,
		.bp = stand.bp,
		.context = context,
	};
}

static __always_inline struct fbt_event fbt_return_event(const struct fbt_site *exit,
							 const u64 *results, struct fbt_stand stand,
							 u32 context)
{
	return (struct fbt_event){
		.kind = FBTRACE_KIND_RETURN,
		.values = results,
		.nr_values = FBTRACE_MAX_RESULTS,
		.function = exit->boundary->addr,
		.ip = exit->addr,
		.sp = stand.sp,
		.bp = stand.bp,
		.tag_step = exit->tag_step,
		.context = context,
	};
}

/* Callers serialise these. */
void fbt_sites_init(void);
void fbt_site_publish(struct fbt_site *site);
void fbt_site_withdraw(struct fbt_site *site);

#endif
