// SPDX-License-Identifier: GPL-2.0
#include "compat/unexported.h"
#include "fire/probe.h"

struct fbt_enabling fbt_no_enabling __ro_after_init;

/* Returns false unless its frame is all that the entry leaves, and can be known beforehand. */
static bool foresee_frame(const struct fbt_enabling *enabling)
{
	struct fbt_clauses *clauses = enabling->clauses;
	const struct fbt_program *program = clauses->program;
	bool holds = program->flags & FBTRACE_PROGRAM_HOLDS;
	bool records = holds && program->start->op == FBTRACE_OP_RECORD;

	clauses->stamp = records || (holds && program->flags & FBTRACE_PROGRAM_WANTS_OPEN);
	clauses->facts = (struct fbt_frame_facts){
		.site = FBTRACE_TAG_ID(enabling->tag),
		.nr_args = clauses->saved_words,
		.is_new_call = true,
		.held = { .shown_args = holds ? clauses->arg_words : 0, .records = records },
	};
	return program->start[records].op == FBTRACE_OP_END && !(holds && clauses->pointers);
}

static enum fbt_way way_with_frame(const struct fbt_enabling *enabling, enum fbtrace_kind kind)
{
	struct fbt_clauses *clauses = enabling->clauses;
	bool holds = clauses->program->flags & FBTRACE_PROGRAM_HOLDS;

	if (kind == FBTRACE_KIND_RETURN)
		return holds ? FBT_WAY_FRAME : FBT_WAY_FRAME_AND_PROGRAM;
	if (kind != FBTRACE_KIND_ENTRY || clauses->saved_words > FBTRACE_MAX_ARGS ||
	    clauses->addr == (unsigned long)fbt_kernel.task_switch)
		return FBT_WAY_SLOW;
	if (foresee_frame(enabling) && (holds || !enabling->records_all))
		return FBT_WAY_FRAME;
	return holds ? FBT_WAY_SLOW : FBT_WAY_FRAME_AND_PROGRAM;
}

static enum fbt_way way_of(const struct fbt_enabling *enabling, enum fbtrace_kind kind)
{
	const struct fbt_program *program = fbt_program_of(enabling);

	/* A typed event counts outside the graph too, which no verdict tells. */
	if (kind == FBTRACE_KIND_TYPED)
		return FBT_WAY_SLOW;
	if (!enabling->clauses)
		return FBT_WAY_PLAIN;
	if (enabling->clauses->flags &
	    (FBTRACE_PROBE_GRAPH | FBTRACE_PROBE_HEAD | FBTRACE_PROBE_PART))
		return FBT_WAY_SLOW;
	if (program && program->flags & (FBTRACE_PROGRAM_FRAME | FBTRACE_PROGRAM_HOLDS))
		return program->flags & FBTRACE_PROGRAM_FRAME ? way_with_frame(enabling, kind) :
								FBT_WAY_SLOW;
	return FBT_WAY_PROGRAM;
}

static void choose_way(struct fbt_enabling *enabling, enum fbtrace_kind kind)
{
	enabling->way = way_of(enabling, kind);
	/* On PREEMPT_RT the preempt count does not show a softirq, so C does it all. */
	enabling->plain_cpus = enabling->way == FBT_WAY_PLAIN && !IS_ENABLED(CONFIG_PREEMPT_RT) ?
				       enabling->cpus :
				       fbt_no_enabling.cpus;
}

static void choose_sole(struct fbt_probe *probe)
{
	struct fbt_enabling *first = probe->first;
	bool is_sole = first && !first->next && !probe->detours;

	smp_store_release(&probe->sole, is_sole ? first : &fbt_no_enabling);
}

void fbt_probe_link(struct fbt_probe *probe, struct fbt_enabling *enabling, bool innermost)
{
	struct fbt_enabling **link = &probe->first;

	while (*link && innermost == (probe->kind != FBTRACE_KIND_RETURN))
		link = &(*link)->next;
	choose_way(enabling, probe->kind);
	enabling->next = *link;
	smp_store_release(link, enabling);
	choose_sole(probe);
}

void fbt_probe_unlink(struct fbt_probe *probe, struct fbt_enabling *enabling)
{
	struct fbt_enabling **link = &probe->first;

	while (*link != enabling)
		link = &(*link)->next;
	WRITE_ONCE(*link, enabling->next);
	choose_sole(probe);
}

void fbt_probe_set_detour(struct fbt_probe *probe, bool detours)
{
	WRITE_ONCE(probe->detours, detours);
	choose_sole(probe);
}

void fbt_enabling_record_all(struct fbt_enabling *enabling)
{
	WRITE_ONCE(enabling->records_all, true);
	if (enabling->way == FBT_WAY_FRAME &&
	    !(enabling->clauses->program->flags & FBTRACE_PROGRAM_HOLDS))
		WRITE_ONCE(enabling->way, FBT_WAY_FRAME_AND_PROGRAM);
}
