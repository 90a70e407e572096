// SPDX-License-Identifier: GPL-2.0
/* The only file that is compiled for ftrace. See forget_direct_calls for why. */
#include <linux/compiler.h>

#include "text/anchor.h"

noinline void fbt_fentry_anchor(void)
{
	barrier();
}
