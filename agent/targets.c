// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "agent/targets.h"

/* The tool is told what each new entry stands for, while it can still name the address. */
void count_target(const struct visit *visit)
{
	u64 branch = FBTRACE_TAG_ID((u32)visit->regs->tag & ~AGENT_TARGET);
	u64 key = branch << AGENT_KEY_SHIFT ^ visit->regs->target;
	struct agent_target *table = visit->thread->seat.counts->targets;
	struct agent_target *entry = &table[key * AGENT_HASH_FACTOR >> (64 - AGENT_TARGET_BITS)];

	for (int left = AGENT_MAX_SEARCH; left--; entry++) {
		u64 found = 0;

		if (try_cmpxchg(&entry->key, &found, key) &&
		    !write_remark(
			    visit,
			    FBTRACE_TAG(AGENT_REC_TARGET, 1 + FBT_WORDS(struct agent_new_target)),
			    &(struct agent_new_target){ branch, entry - table, visit->regs->target,
							site_address(visit->regs) })) {
			WRITE_ONCE(entry->key, AGENT_NO_KEY);
			return;
		}
		if (!found || found == key) {
			fbt_fetch_add(&entry->count, 1);
			return;
		}
	}
}
