/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The verifier proves what the machine takes for granted: that operands are in
 * range and that every run reaches an END. Whatever depends on values, such as
 * addresses and the room in the output, is checked as it happens.
 */
#ifndef FBT_CORE_VERIFY_H
#define FBT_CORE_VERIFY_H

#include <fbtrace/program.h>

#include "core/base.h"

/* @ahead instructions follow this one, up to and with the next END. */
bool fbt_insn_is_valid(const struct fbtrace_insn *insn, u32 ahead, u32 literals_size);
/* If this passes, a run may start at any instruction. */
bool fbt_verify(const struct fbtrace_insn *code, u32 count, const char *literals,
		u32 literals_size);

#endif
