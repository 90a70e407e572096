/* SPDX-License-Identifier: GPL-2.0 */
/* What comes of a firing: a record, a snapshot, or the end of the recording. */
#ifndef FBT_FIRE_OUTCOME_H
#define FBT_FIRE_OUTCOME_H

#include "fire/firing.h"

static __always_inline struct fbt_record fbt_record_for(const struct fbt_enabling *enabling,
							const struct fbt_event *event)
{
	u32 tag = enabling->tag + event->tag_step, count = FBTRACE_TAG_WORDS(tag) - 1;
	bool has_call_site = event->kind == FBTRACE_KIND_ENTRY && count > enabling->nr_values;

	return (struct fbt_record){
		.tag = tag,
		.values = event->values,
		.nr_values = count - has_call_site,
		.has_call_site = has_call_site,
		.call_site_at = enabling->nr_values,
		.call_site = event->sp,
	};
}

/* These run inside the guard. The first does what the machine and the enabling want. */
void fbt_outcome_of_clauses(struct fbt_firing *firing);
void fbt_outcome_of_plain(struct fbt_firing *firing);
void fbt_outcome_of_fault(struct fbt_firing *firing);

#endif
