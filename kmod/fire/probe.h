/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Probes, their enablings, and their events.
 *
 * A provider owns probes: places or occasions at which it can make an event. A
 * probe exists once, however many recordings want it. An enabling is all that
 * one recording wants of one probe. When a probe fires, each of its enablings
 * gets the event in turn, and none knows of the others.
 *
 *	provider -- probe -> enabling -> enabling
 *	                       |  |        |
 *	                 clauses  sink     sink
 *
 * That happens in probe context: any lock may be held, RCU may not be watching,
 * and it may be an NMI. So the code in this directory takes no lock, allocates
 * nothing, and reads these structures with interrupts off. Once a thing is
 * unlinked, an IPI to every CPU (fbt_fire_sync) proves that nobody still holds it.
 */
#ifndef FBT_FIRE_PROBE_H
#define FBT_FIRE_PROBE_H

#include <linux/compiler.h>
#include <linux/percpu.h>

#include <fbtrace/ioctl.h>

#include "core/threads.h"
#include "fire/script.h"

/* What an enabling does beyond recording a few registers. */
struct fbt_clauses {
	struct fbt_script *script;
	const struct fbt_program *program; /* these two may be NULL */
	const struct fbt_program *root_program;
	unsigned long addr; /* that it is bound to */
	const char *module;
	const char *function;
	struct fbtrace_mounts mounts;
	u32 family;
	u16 function_length;
	u16 string_size;
	u8 pointers; /* a bit for each argument that has a pointee */
	u8 lasting_pointers; /* those whose pointees are still there at the return */
	u8 pointees[FBTRACE_MAX_ARGS];
	u8 arg_words;
	u8 flags; /* of the request */
	u8 saved_words; /* in a frame */

	/* What an entry leaves in that, unless its program holds back more than a record. */
	struct fbt_frame_facts facts;
	u64 stamp; /* is added to the frame's */
};

/* All that is left to do for an enabling's event, once a verdict has admitted the task. */
enum fbt_way {
	FBT_WAY_SLOW, /* more than any of the others does */
	FBT_WAY_PLAIN, /* to write the record */
	FBT_WAY_PROGRAM, /* to run any program, and then write what it wants */
	FBT_WAY_FRAME, /* at an entry, to leave a frame; at a return, to drop it if the call was short */
	FBT_WAY_FRAME_AND_PROGRAM, /* to leave or find the frame, and run a program that holds nothing */
};

struct fbt_enabling {
	struct fbt_enabling *next;
	struct fbt_cpu __percpu
		*plain_cpus; /* for fast.h: the sink's, or else some with no verdict */
	u64 __percpu *hits;
	u32 tag; /* of the probe's first site */
	u8 nr_values; /* to record, before any call site */
	u8 way;
	bool paired; /* the recording has the call's other end too */
	bool records_all; /* whatever any program decides */
	struct fbt_cpu __percpu *cpus; /* the sink's */
	struct fbt_clauses *clauses; /* NULL if it is plain */
};

struct fbt_probe {
	struct fbt_enabling *sole; /* the only one, or else fbt_no_enabling */
	struct fbt_enabling *first;
	u8 kind;
	bool detours; /* its provider has more to do than fire it, so it has no sole one */
	bool is_staged; /* the request in progress has claimed it */
};

/* A typed event whose values match its type. */
struct fbt_typed {
	const struct fbtrace_event_type *type;
	const struct fbtrace_value *values;
	unsigned int count;
};

struct fbt_event {
	const u64 *values;
	unsigned long function; /* that it happens in; 0 if it is no part of a call */
	unsigned long ip; /* 0 if it has no place in the kernel's code, and so no stack */
	unsigned long *sp; /* at either end of a call, this points at the return address */
	const unsigned long *bp; /* as it was there, which saves the unwinder our frames; or NULL */
	union {
		const struct fbt_probe *return_probe; /* of an entry */
		const struct pt_regs *regs; /* of an instruction; of a point, or else NULL */
		const struct fbt_typed *typed;
	};
	u32 tag_step; /* is added to each enabling's tag */
	u32 context;
	u8 kind;
	u8 nr_values; /* an entry has more on the stack */
	u8 frameless_words; /* of an instruction: see fbt_frameless_words */
	u8 fault; /* why the provider has no values after all */
	bool is_counted; /* among the hits, already */
	bool from_handler; /* so it counts, though it comes from inside the guard */
	bool ignores_scope; /* every recording takes it, whichever tasks it traces */
	bool is_bookend; /* it comes just before its recording is on, or just after */
};

/* No verdict ever covers its events, which saves the fast path a test for NULL. */
extern struct fbt_enabling fbt_no_enabling;

#define fbt_for_each_enabling(enabling, probe) \
	for (enabling = READ_ONCE((probe)->first); enabling; enabling = READ_ONCE(enabling->next))

static inline const struct fbt_program *fbt_program_of(const struct fbt_enabling *enabling)
{
	return enabling->clauses ? enabling->clauses->program : NULL;
}

static inline bool fbt_is_root(const struct fbt_enabling *enabling)
{
	return enabling->clauses && enabling->clauses->flags & FBTRACE_PROBE_GRAPH;
}

static inline bool fbt_always_records(const struct fbt_enabling *enabling)
{
	return READ_ONCE(enabling->records_all);
}

/* Of an event that has interrupted the code, or else NULL. */
static inline const struct pt_regs *fbt_regs_of(const struct fbt_event *event)
{
	return event->kind == FBTRACE_KIND_INSTRUCTION || event->kind == FBTRACE_KIND_POINT ?
		       event->regs :
		       NULL;
}

static inline void fbt_probe_init(struct fbt_probe *probe, enum fbtrace_kind kind)
{
	*probe = (struct fbt_probe){ .sole = &fbt_no_enabling, .kind = kind };
}

/* Callers serialise these. An innermost enabling comes last at an entry, and first at a return. */
void fbt_probe_link(struct fbt_probe *probe, struct fbt_enabling *enabling, bool innermost);
void fbt_probe_unlink(struct fbt_probe *probe, struct fbt_enabling *enabling);
void fbt_probe_set_detour(struct fbt_probe *probe, bool detours);
void fbt_enabling_record_all(struct fbt_enabling *enabling);

#endif
