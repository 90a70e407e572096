/* SPDX-License-Identifier: GPL-2.0 */
#ifndef FBT_COMPAT_ASM_H
#define FBT_COMPAT_ASM_H

#include <linux/linkage.h>
#include <asm/nospec-branch.h>
#include <asm/unwind_hints.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0)
#define CALL_DEPTH_ACCOUNT
#endif

#endif
