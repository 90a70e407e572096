/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The subroutines of enum fbtrace_subroutine. */
#ifndef FBT_CORE_SUBROUTINES_H
#define FBT_CORE_SUBROUTINES_H

#include "core/host.h"

enum fbtrace_fault fbt_subroutine_call(struct fbt_firing *firing, struct fbt_machine *machine,
				       const struct fbtrace_insn *insn);

#endif
