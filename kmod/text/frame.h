/* SPDX-License-Identifier: GPL-2.0 */
/* Is there anything but the return address on the stack, where an instruction runs? */
#ifndef FBT_TEXT_FRAME_H
#define FBT_TEXT_FRAME_H

#include "text/insn.h"

enum fbt_frame_use {
	FBT_FRAME_EMPTY,
	FBT_FRAME_IN_USE,
	FBT_FRAME_UNKNOWN
};

/* A stretch of a function's code. */
struct fbt_part {
	unsigned long start, end;
};

/* @ip is in @part, and @body is the function's first part, from just past ftrace's nop. */
enum fbt_frame_use fbt_frame_at(unsigned long ip, const struct fbt_part *part,
				const struct fbt_part *body);

/*
 * Where only frame pointers unwind, and a function has not set its own yet or has put
 * it back: the words on the stack at @ip, the return address included. Or else 0.
 */
u8 fbt_frameless_words(unsigned long ip, const struct fbt_part *body);

#endif
