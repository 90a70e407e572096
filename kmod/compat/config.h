/* SPDX-License-Identifier: GPL-2.0 */
/* What fbtrace needs of the kernel. Kbuild puts this before every source file. */
#ifndef FBT_COMPAT_CONFIG_H
#define FBT_COMPAT_CONFIG_H

/* The first that fails stops the build, with nothing else to say. features.sh passes it on. */
#if !defined(CONFIG_X86_64)
#error "fbtrace runs on x86-64 only"
#elif defined(CONFIG_CFI_CLANG) || defined(CONFIG_CFI)
#error "fbtrace does not support kCFI or FineIBT, whose checks depend on the code around a call"
#elif defined(CONFIG_DEBUG_NOTIFIERS)
#error "fbtrace does not support CONFIG_DEBUG_NOTIFIERS, which runs probed code between a trap and its handler"
#elif !defined(CONFIG_DYNAMIC_FTRACE_WITH_DIRECT_CALLS)
#error "fbtrace needs CONFIG_DYNAMIC_FTRACE_WITH_DIRECT_CALLS to find and patch function entries"
#elif !defined(CONFIG_KPROBES) || !defined(CONFIG_KALLSYMS_ALL)
#error "fbtrace needs CONFIG_KPROBES and CONFIG_KALLSYMS_ALL to find the kernel's text patcher"
#elif !defined(CONFIG_UNWINDER_ORC) && !defined(CONFIG_UNWINDER_FRAME_POINTER)
#error "fbtrace needs CONFIG_UNWINDER_ORC or CONFIG_UNWINDER_FRAME_POINTER to know a function's frame"
#elif !defined(CONFIG_JUMP_LABEL) || !defined(CONFIG_TRACEPOINTS)
#error "fbtrace needs CONFIG_JUMP_LABEL and CONFIG_TRACEPOINTS"
#elif !defined(CONFIG_HAVE_STATIC_CALL_INLINE)
#error "fbtrace needs static calls (CONFIG_HAVE_STATIC_CALL_INLINE), which came with Linux 5.10"
#endif

#ifndef FBT_TRYING
#include "compat/features.h"
#endif

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#endif
