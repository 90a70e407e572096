/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What probe context knows about patched text.
 *
 * Probe context is whatever the probed function runs in: any lock may be held,
 * RCU may not be watching, and it may be an NMI. So the code in this directory
 * takes no lock, allocates nothing, and reads these structures with interrupts
 * off. Once a thing is unlinked, an IPI to every CPU (fbt_fire_sync) proves that
 * nobody still holds it.
 *
 * A site is the exception. A task can be preempted in its slot, or on the way
 * from there to the first instruction that disables interrupts, so freeing it
 * takes the grace period of fbt_fire_drain.
 */
#ifndef FBT_FIRE_SITE_H
#define FBT_FIRE_SITE_H

#include <linux/compiler.h>
#include <linux/types.h>

#include <fbtrace/probe.h>
#include <fbtrace/program.h>

#include "fire/layout.h"

#define FBT_JUMP_SIZE 5
#define FBT_MAX_PATCH 6 /* a call with a prefix */

/* What the rich taps of one probe share. */
struct fbt_extras {
	struct fbt_script *script;
	const struct fbtrace_program *programs[FBTRACE_POINTS];
	const struct fbtrace_program *root_program;
	const char *module;
	const char *function;
	u32 family;
	u16 function_length;
	u16 string_size;
	u8 entry_words;
	u8 flags; /* of the request */
};

/* One recording's interest in one point of one function. */
struct fbt_tap {
	struct fbt_tap *next;
	struct fbt_cpu __percpu *cpus;
	u64 __percpu *hits;
	u32 tag; /* of the point's first site */
	u8 call_site_at; /* the index of that value; past the others if it is not wanted */
	u8 strings;
	bool paired; /* the recording has the function's other point too */
	bool records_all; /* whatever its program decides */
	bool root : 1; /* of a graph */
	bool rich : 1; /* has a program, strings, or arguments on the stack: not for the fast path */
	bool at_return : 1;
	const struct fbt_extras *extras; /* NULL unless one of the probe's taps is rich */
};

static __always_inline const struct fbtrace_program *fbt_tap_program(const struct fbt_tap *tap)
{
	return tap->extras ? tap->extras->programs[tap->at_return] : NULL;
}

static inline bool fbt_tap_always_records(const struct fbt_tap *tap)
{
	const struct fbtrace_program *program = fbt_tap_program(tap);

	return !program || program->flags & FBTRACE_PROGRAM_ALWAYS || READ_ONCE(tap->records_all);
}

/* Who listens to a function. */
struct fbt_taps {
	struct fbt_tap *sole[FBTRACE_POINTS]; /* the only tap, if it is plain; or fbt_no_tap */
	struct fbt_tap *screened[FBTRACE_POINTS]; /* the only tap, if its program may be skipped */
	struct fbt_tap *list[FBTRACE_POINTS];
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

#define fbt_for_each_tap(tap, taps, point) \
	for (tap = READ_ONCE((taps)->list[point]); tap; tap = READ_ONCE(tap->next))

struct fbt_site {
	unsigned long addr;
	struct fbt_site *next; /* in the table */
	struct fbt_taps *taps;
	unsigned long resume; /* does what the instruction would have done; follows ftrace's nop */
	u32 tag_step; /* added to a tap's tag */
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

/* No verdict ever covers its events, which saves the fast path a test for NULL. */
extern struct fbt_tap fbt_no_tap;

/* Likewise, every chain ends in a site whose addresses are 0. */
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

static inline void fbt_taps_init(struct fbt_taps *taps, unsigned long addr)
{
	taps->sole[FBTRACE_ENTRY] = taps->sole[FBTRACE_RETURN] = &fbt_no_tap;
	taps->addr = addr;
}

/* Callers serialise these. */
int fbt_sites_init(void);
void fbt_sites_exit(void);
void fbt_site_publish(struct fbt_site *site);
void fbt_site_withdraw(struct fbt_site *site);
void fbt_tap_link(struct fbt_taps *taps, enum fbtrace_point point, struct fbt_tap *tap,
		  bool innermost);
void fbt_tap_unlink(struct fbt_taps *taps, enum fbtrace_point point, struct fbt_tap *tap);
void fbt_tap_record_all(struct fbt_taps *taps, struct fbt_tap *tap);

void fbt_fire_sync(void);
void fbt_fire_drain(void);

#endif
