/* SPDX-License-Identifier: GPL-2.0 */
/* Names for addresses in user processes, including ones that have since exited. */
#ifndef KERNEL_USER_SYMBOLS_H
#define KERNEL_USER_SYMBOLS_H

#include "base/text.h"

/* Starts keeping track of every process's code. Warns if it can do only part of that. */
struct user_symbols *user_symbols_start(void);
/* Takes in what has happened since. Call it a few times a second, and before asking for names. */
void user_symbols_poll(struct user_symbols *symbols);

/*
 * Adds "name+0xoff", or else "file+0xoff", or else the address in hex. @time is
 * CLOCK_MONOTONIC, or ~0 for the latest mapping that ever held the address. A
 * return address is looked up by the byte before it, which is in the call.
 */
void user_symbols_name(struct user_symbols *symbols, u32 pid, u64 time, u64 addr,
		       bool is_return_address, struct text *name);
void user_symbols_free(struct user_symbols *symbols);

#endif
