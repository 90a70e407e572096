/* SPDX-License-Identifier: GPL-2.0 */
/* Names for addresses in user processes, including ones that have since exited. */
#ifndef PROCESS_USER_SYMBOLS_H
#define PROCESS_USER_SYMBOLS_H

#include "base/text.h"
#include "process/frame_rules.h"
#include "process/task_events.h"

struct user_code {
	u64 file; /* the same in every process that maps it; 0 if nothing is known to be mapped */
	u64 offset;
	const struct frame_rules *rules; /* for unwinding, or NULL; they last until the next poll */
};

/* Keeps track of every process's code, and warns if it can do only part of that; or else has to be told. */
struct user_symbols *user_symbols_start(bool watches_all);
void user_symbols_tell(struct user_symbols *symbols, const struct task_event *event);
/* Takes in what has happened since. Call it a few times a second, and before asking for names. */
void user_symbols_poll(struct user_symbols *symbols);

/* In these, @time is the kernel's CLOCK_MONOTONIC. */
struct user_code user_symbols_code(struct user_symbols *symbols, u32 pid, u64 time, u64 addr);
/*
 * Adds "name+0xoff", or else "file+0xoff", or else the address in hex. A return
 * address is looked up by the byte before it, which is in the call. Returns when
 * that code was mapped, or 0.
 */
u64 user_symbols_name(struct user_symbols *symbols, u32 pid, u64 time, u64 addr,
		      bool is_return_address, struct text *name);
void user_symbols_free(struct user_symbols *symbols);

#endif
