// SPDX-License-Identifier: GPL-2.0
/* What follows from the choices as a whole: when a root opens, and which parts fold into heads. */
#include "lang/select.h"

#define ENTRY_BIT FBTRACE_POINT_BIT(FBTRACE_ENTRY)

/* Stands for the recording of a root, which is asked for by --graph alone. */
static const struct clause record_root;

/* Such a clause can only be meant to say which calls of the root are wanted. */
static bool is_condition(const struct use *use)
{
	const struct body *body = use->clause->body;

	return use->is_named && use->points == ENTRY_BIT && body && !body->actions.count;
}

static bool chooses_events(const struct use *use)
{
	const struct body *body = use->clause->body;

	return !use->clause->is_root && body && body->predicate && body_records(body);
}

static void settle_root(struct choice *choice)
{
	struct demand *demand = &choice->demand;
	bool adopts = choice->always_opens, is_chosen = false;

	vec_for_each(use, &demand->uses.list)
		adopts &= !use->is_named || use->clause->body;
	if (choice->always_opens)
		demand->conditions.list.count = 0;
	vec_for_each(use, &demand->uses.list) {
		if (adopts && is_condition(use))
			*vec_add(&demand->conditions.list) = *use;
		else
			is_chosen |= chooses_events(use);
	}
	demand->silent_points = FBTRACE_BOTH_POINTS;
	if (!is_chosen)
		*vec_add(&demand->uses.list) = (struct use){ &record_root, FBTRACE_BOTH_POINTS };
}

static bool is_part(const struct symbol *symbol)
{
	return strstr(symbol->name, ".part.") && !symbol_is_cold(symbol);
}

/* Unless @always, a glob with no clause shows a part as what it is, a call of another symbol. */
static bool fold_into(struct choice *part, const struct choice *head, bool always)
{
	bool any = false;

	vec_for_each(use, &part->demand.uses.list) {
		vec_for_each(same, &head->demand.uses.list) {
			if (same->clause == use->clause && use->points &&
			    !(use->points & ~same->points) &&
			    (always || use->clause->body || part->flags & FBTRACE_PROBE_PLAIN_NAME))
				any = use->new_calls_only = true;
		}
	}
	return any;
}

static void settle_part(const struct selection *selection, struct choice *part)
{
	const struct symbol *first = symbols_named(selection->symbols, part->symbol->name);

	for (const struct symbol *symbol = first; symbol; symbol = symbol->namesake) {
		struct choice *head = selection_choice(selection, &(struct spec){}, symbol);

		if (symbol->object != part->symbol->object || is_part(symbol) || !head ||
		    !fold_into(part, head, selection->folds_all_parts))
			continue;
		head->flags |= FBTRACE_PROBE_HEAD;
		head->family = part->family = first->order;
		part->flags |= FBTRACE_PROBE_PART | FBTRACE_PROBE_FOLDS;
		head->demand.silent_points |= ENTRY_BIT;
		part->demand.silent_points |= ENTRY_BIT;
	}
	vec_for_each(use, &part->demand.uses.list) {
		if (use->points && !use->new_calls_only)
			part->flags &= ~FBTRACE_PROBE_FOLDS;
	}
	part->demand.folds = part->flags & FBTRACE_PROBE_FOLDS;
}

void selection_settle(struct selection *selection)
{
	vec_for_each(choice, &selection->choices) {
		/* What -x left of each. */
		vec_for_each(use, &(*choice)->demand.uses.list)
			use->points &= (*choice)->points;
		if ((*choice)->flags & FBTRACE_PROBE_GRAPH)
			settle_root(*choice);
	}
	vec_for_each(choice, &selection->choices) {
		if (!provider_is_inner((*choice)->key.provider) && is_part((*choice)->symbol))
			settle_part(selection, *choice);
	}
}
