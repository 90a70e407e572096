/* SPDX-License-Identifier: GPL-2.0 */
/* What fbtrace needs of the kernel. Kbuild puts this before every source file. */
#ifndef FBT_COMPAT_CONFIG_H
#define FBT_COMPAT_CONFIG_H

#include <linux/version.h>

#define FBT_SERIES_IS(major, minor) \
	(LINUX_VERSION_MAJOR == (major) && LINUX_VERSION_PATCHLEVEL == (minor))

/* In older ones, copy_from_user_nofault can take a lock that the probed code holds. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 1, 100) ||     \
	(LINUX_VERSION_CODE >= KERNEL_VERSION(6, 2, 0) && \
	 LINUX_VERSION_CODE < KERNEL_VERSION(6, 5, 0))
#error "fbtrace needs Linux 6.1.100 or a later 6.1, or else 6.5 or later"
#elif !FBT_SERIES_IS(6, 1) && !FBT_SERIES_IS(6, 12) && !FBT_SERIES_IS(7, 3) && \
	!defined(FBT_UNTESTED)
#error "fbtrace is tested on Linux 6.1, 6.12 and 7.3 only. To risk a crash on this one, set FBTRACE_UNTESTED=1"
#endif
#if defined(CONFIG_CFI_CLANG) || defined(CONFIG_CFI)
#error "fbtrace does not support kCFI or FineIBT, whose checks depend on the code around a call"
#endif
#ifdef CONFIG_DEBUG_NOTIFIERS
#error "fbtrace does not support CONFIG_DEBUG_NOTIFIERS, which runs probed code between a trap and its handler"
#endif
#ifndef CONFIG_X86_64
#error "fbtrace runs on x86-64 only"
#endif
#ifndef CONFIG_DYNAMIC_FTRACE_WITH_DIRECT_CALLS
#error "fbtrace needs CONFIG_DYNAMIC_FTRACE_WITH_DIRECT_CALLS to find and patch function entries"
#endif
#if !defined(CONFIG_KPROBES) || !defined(CONFIG_KALLSYMS_ALL)
#error "fbtrace needs CONFIG_KPROBES and CONFIG_KALLSYMS_ALL to find the kernel's text patcher"
#endif
#ifndef CONFIG_RETHOOK
#error "fbtrace needs CONFIG_RETHOOK to follow tail calls"
#endif
#ifndef CONFIG_UNWINDER_ORC
#error "fbtrace needs CONFIG_UNWINDER_ORC to prove that a jump leaves its function"
#endif
#if !defined(CONFIG_JUMP_LABEL) || !defined(CONFIG_TRACEPOINTS)
#error "fbtrace needs CONFIG_JUMP_LABEL and CONFIG_TRACEPOINTS"
#endif

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#endif
