// SPDX-License-Identifier: GPL-2.0
#include "process/frame_rules.h"

static bool read_rule(Dwarf_Frame *frame, int number, struct rule *rule)
{
	return !dwarf_frame_register(frame, number, rule->room, &rule->ops, &rule->count) &&
	       rule->count;
}

struct frame_rules *frame_rules_read(Dwarf_CFI *cfi, u64 addr)
{
	struct frame_rules head = {}, *rules;
	struct rule unused, *next;

	if (dwarf_cfi_addrframe(cfi, addr, &head.frame))
		return NULL;
	if (dwarf_frame_info(head.frame, NULL, NULL, &head.is_signal) != RETURN_ADDRESS_COLUMN ||
	    dwarf_frame_cfa(head.frame, &head.cfa.ops, &head.cfa.count)) {
		free(head.frame);
		return NULL;
	}
	for (int number = 0; number <= RETURN_ADDRESS_COLUMN; number++)
		head.ruled |= (u32)read_rule(head.frame, number, &unused) << number;

	rules = xzalloc(sizeof(*rules) + __builtin_popcount(head.ruled) * sizeof(struct rule));
	*rules = head;
	next = rules->registers;
	for (u32 rest = head.ruled; rest; rest &= rest - 1)
		read_rule(head.frame, __builtin_ctz(rest), next++);
	return rules;
}

void frame_rules_free(struct frame_rules *rules)
{
	free(rules->frame);
	free(rules);
}
