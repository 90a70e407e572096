// SPDX-License-Identifier: GPL-2.0
#include <linux/moduleparam.h>

#include "fire/probe.h"

struct fbt_enabling fbt_no_enabling __ro_after_init;

static bool fast = true;
module_param(fast, bool, 0444);
MODULE_PARM_DESC(fast, "N sends every event down the slow path, to compare the two");

static bool can_screen(const struct fbt_enabling *enabling)
{
	const struct fbtrace_program *program = enabling->clauses->program;

	/* A graph must see both ends of every call that it counts, and a part every call of its head. */
	return program && (program->screen || program->flags & FBTRACE_PROGRAM_TALLIES) &&
	       !(program->flags & FBTRACE_PROGRAM_FRAME) && !enabling->paired &&
	       !enabling->records_all &&
	       !(enabling->clauses->flags & (FBTRACE_PROBE_HEAD | FBTRACE_PROBE_PART));
}

static void choose_shortcut(struct fbt_enabling *enabling)
{
	enum fbt_shortcut shortcut = FBT_SHORTCUT_NONE;

	if (fast && !enabling->clauses)
		shortcut = FBT_SHORTCUT_VERDICT;
	else if (fast && can_screen(enabling))
		shortcut = FBT_SHORTCUT_SCREEN;
	WRITE_ONCE(enabling->shortcut, shortcut);
}

static void choose_sole(struct fbt_probe *probe)
{
	struct fbt_enabling *first = probe->first;
	bool is_sole = first && !first->next && !probe->detours &&
		       first->shortcut == FBT_SHORTCUT_VERDICT;

	smp_store_release(&probe->sole, is_sole ? first : &fbt_no_enabling);
}

void fbt_probe_link(struct fbt_probe *probe, struct fbt_enabling *enabling, bool innermost)
{
	struct fbt_enabling **link = &probe->first;

	while (*link && innermost == (probe->kind != FBTRACE_KIND_RETURN))
		link = &(*link)->next;
	choose_shortcut(enabling);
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
	choose_shortcut(enabling);
}

void fbt_enabling_unpair(struct fbt_enabling *enabling)
{
	WRITE_ONCE(enabling->paired, false);
	choose_shortcut(enabling);
}
