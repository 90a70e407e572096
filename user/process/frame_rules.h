/* SPDX-License-Identifier: GPL-2.0 */
/* What .eh_frame says of one address, asked of libdw once since every sample needs it again. */
#ifndef PROCESS_FRAME_RULES_H
#define PROCESS_FRAME_RULES_H

#include <elfutils/libdw.h>

#include "base/base.h"

#define RETURN_ADDRESS_COLUMN 16

struct rule {
	Dwarf_Op *ops;
	size_t count;
	Dwarf_Op room[3];
};

struct frame_rules {
	Dwarf_Frame *frame; /* which the rules borrow from */
	bool is_signal;
	struct rule cfa;
	u32 ruled; /* a bit for each register that has one of the following, in order */
	struct rule registers[];
};

/* Returns NULL if there are none that can be used. */
struct frame_rules *frame_rules_read(Dwarf_CFI *cfi, u64 addr);
void frame_rules_free(struct frame_rules *rules);

#endif
