/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the kernel's headers have, whatever its version says. features.sh compiles
 * this once, and defines FBT_HAVE_<name> for each trial that draws no complaint.
 * Each must be good syntax on any kernel, so that its failure spoils no other.
 */
#include <linux/ftrace.h>
#include <linux/hrtimer.h>
#include <linux/kallsyms.h>
#include <linux/mm.h>
#include <linux/workqueue.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>
#include <asm/processor.h>
#if __has_include(<asm/cpuid/api.h>)
#include <asm/cpuid/api.h>
#endif
#if __has_include(<asm/ibt.h>)
#include <asm/ibt.h>
#endif
#if __has_include(<linux/cc_platform.h>)
#include <linux/cc_platform.h>
#endif
#if __has_include(<linux/execmem.h>)
#include <linux/execmem.h>
#endif
#ifdef CONFIG_RETHOOK
#include <linux/rethook.h>
#endif

/* clang-format off */
#define TRY(name, ...) void try_##name(void); void try_##name(void) { __VA_ARGS__; }
#define FUNCTION(...) ((__VA_ARGS__)NULL)

TRY(HEADERS, (void)current)
TRY(THE_IMPOSSIBLE, (void)no_kernel_has_this)
TRY(PCPU_HOT, (void)&pcpu_hot.current_task)
TRY(TASK_IS_RUNNING, (void)task_is_running(current))
TRY(VM_FLAGS_SET, vm_flags_set(NULL, 0))
TRY(HRTIMER_SETUP, hrtimer_setup(NULL, NULL, 0, 0))
TRY(IBT, (void)ENDBR_INSN_SIZE)
TRY(CC_PLATFORM, cc_platform_has(CC_ATTR_GUEST_STATE_ENCRYPT))
TRY(EXECMEM, execmem_free(NULL))
TRY(SYSTEM_DFL_WQ, (void)system_dfl_wq)
TRY(CPUID_BASE_HYPERVISOR, cpuid_base_hypervisor("", 0))
TRY(SYMBOL_WALK_NO_MODULE, kallsyms_on_each_symbol(FUNCTION(int (*)(void *, const char *, unsigned long)), NULL))

TRY(FTRACE_REGS, ((struct ftrace_ops *)NULL)->func = FUNCTION(void (*)(unsigned long, unsigned long, struct ftrace_ops *, struct ftrace_regs *)))
TRY(FTRACE_RECURSION_SAFE, (void)FTRACE_OPS_FL_RECURSION_SAFE)
TRY(FTRACE_FILTER_IPS, ftrace_set_filter_ips(NULL, NULL, 0, 0, 0))
TRY(FTRACE_DIRECT, unregister_ftrace_direct((struct ftrace_ops *)NULL, 0, false))
TRY(FTRACE_DIRECT_MULTI, unregister_ftrace_direct_multi(NULL, 0))
TRY(FTRACE_OPS_FUNC, (void)((struct ftrace_ops *)NULL)->ops_func)
TRY(FTRACE_OPS_FUNC_IP, ((struct ftrace_ops *)NULL)->ops_func(NULL, 0, 0))

TRY(RETHOOK_POOL, rethook_alloc(NULL, NULL, 0, 0))
TRY(RETHOOK_HANDLER_ADDRESS, FUNCTION(typeof(((struct rethook *)NULL)->handler))(NULL, NULL, 0, NULL))

TRY(SWITCH_PREV_STATE, check_trace_callback_type_sched_switch(FUNCTION(void (*)(void *, bool, struct task_struct *, struct task_struct *, unsigned int))))
TRY(CLONE_FLAGS_64, check_trace_callback_type_task_newtask(FUNCTION(void (*)(void *, struct task_struct *, u64))))
