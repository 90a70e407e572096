/* SPDX-License-Identifier: GPL-2.0 */
/* What the tables for unwinding say of the code. */
#ifndef BINARY_EH_FRAME_H
#define BINARY_EH_FRAME_H

#include "binary/binary.h"

struct frame_entry {
	u64 start, end;
	u64 handlers; /* the address of the table of landing pads, or 0 */
	bool is_signal;
};

void eh_frame_read(const struct binary *binary,
		   void (*take)(void *data, const struct frame_entry *entry), void *data);
/* Returns false if the table cannot be understood. */
bool eh_frame_landing_pads(const struct binary *binary, const struct frame_entry *entry,
			   void (*take)(void *data, u64 addr), void *data);

enum stack_state {
	STACK_UNKNOWN,
	STACK_EMPTY, /* the return address is on top */
	STACK_OTHER
};

enum stack_state eh_frame_stack_at(const struct binary *binary, u64 addr);

#endif
