/* SPDX-License-Identifier: GPL-2.0 */
/* The trampolines and slots in trampolines.S, and the C that they call. */
#ifndef FBT_FIRE_JUMP_H
#define FBT_FIRE_JUMP_H

/*
 * A slot is a few instructions for one site, written while the module runs.
 * Slots are part of the module's text so that they have unwind data.
 */
#define FBT_SLOT_SIZE 16
#define FBT_SLOTS (192 * 1024)

/* A tail call's slot keeps the low half of its site's address here. */
#define FBT_SLOT_SITE_OFFSET 12

#ifndef __ASSEMBLY__

#include "compat/compat.h"
#include "fire/site.h"

/* See the macros of trampolines.S. */
#ifdef CONFIG_FRAME_POINTER
#define FBT_SAVED_BP(name) unsigned long name;
#else
#define FBT_SAVED_BP(name)
#endif

/* clang-format off */
struct fbt_call_frame {
	FBT_SAVED_BP(functions_frame)
	unsigned long ip; /* just past the call of the trampoline */
	FBT_SAVED_BP(callers_frame)
	unsigned long return_address;
};

struct fbt_entry_frame {
	u64 args[6];
	unsigned long bp;
	unsigned long flags;
	struct fbt_call_frame call;
};

struct fbt_return_frame {
	u64 results[2];
	unsigned long bp;
	unsigned long flags;
	FBT_SAVED_BP(callers_frame)
	unsigned long return_address;
};
/* clang-format on */

extern u8 fbt_slots[];

void fbt_entry_trampoline(void);
void fbt_return_trampoline(void);
void fbt_tail_trampoline(void);
void fbt_any_tail_trampoline(void);
void fbt_plain_return(void);

/* These four go on from fast.h, and turn interrupts back to how the frame's flags had them. */
void fbt_jump_entry(struct fbt_entry_frame *frame, const struct fbt_enabling *sole);
void fbt_jump_return(const struct fbt_site *site, struct fbt_return_frame *frame,
		     const struct fbt_enabling *sole);
void fbt_jump_entry_from(struct fbt_entry_frame *frame, const struct fbt_enabling *rest);
void fbt_jump_return_from(const struct fbt_site *site, struct fbt_return_frame *frame,
			  const struct fbt_enabling *rest);

void fbt_jump_tail(struct fbt_call_frame *frame);

/* Entries that come through ftrace's trampoline and not ours. */
FBT_FTRACE_CALLBACK(fbt_jump_ftrace_entry, ip, fregs);

u64 fbt_stray_calls(void);

#endif
#endif
