/* SPDX-License-Identifier: GPL-2.0 */
/* The rest of the module is written for Linux 6.12. This supplies it elsewhere. */
#ifndef FBT_COMPAT_COMPAT_H
#define FBT_COMPAT_COMPAT_H

#include <linux/mm.h>
#include <linux/slab.h>
#include <asm/cpufeature.h>

#include "compat/ftrace.h"
#include "compat/rethook.h"

#ifdef FBT_HAVE_PCPU_HOT
static_assert(!offsetof(struct pcpu_hot, current_task) &&
	      offsetof(struct pcpu_hot, preempt_count) == 8);
#endif

#ifdef FBT_HAVE_CC_PLATFORM
#include <linux/cc_platform.h>
#else
#include <linux/mem_encrypt.h>
#endif

#ifdef FBT_HAVE_IBT
#include <asm/ibt.h>
#else
#define ENDBR_INSN_SIZE 0
#endif

#ifndef FBT_HAVE_TASK_IS_RUNNING
#define task_is_running(task) (READ_ONCE((task)->state) == TASK_RUNNING)
#endif

#ifndef FBT_HAVE_VM_FLAGS_SET
#define vm_flags_set(vma, flags) ((vma)->vm_flags |= (flags))
#define vm_flags_clear(vma, flags) ((vma)->vm_flags &= ~(flags))
#endif

#ifdef FBT_HAVE_SYMBOL_WALK_NO_MODULE
#define FBT_SYMBOL_CALLBACK(fn, data, name, addr) \
	int fn(void *data, const char *name, unsigned long addr)
#else
#define FBT_SYMBOL_CALLBACK(fn, data, name, addr) \
	int fn(void *data, const char *name, struct module *mod, unsigned long addr)
#endif

#ifdef FBT_HAVE_SWITCH_PREV_STATE
#define FBT_SWITCH_CALLBACK(fn, data, preempt, prev, next)                                    \
	void fn(void *data, bool preempt, struct task_struct *prev, struct task_struct *next, \
		unsigned int prev_state)
#define fbt_state_at_switch(prev) prev_state
#else
#define FBT_SWITCH_CALLBACK(fn, data, preempt, prev, next) \
	void fn(void *data, bool preempt, struct task_struct *prev, struct task_struct *next)
#ifdef FBT_HAVE_TASK_IS_RUNNING
#define fbt_state_at_switch(prev) READ_ONCE((prev)->__state)
#else
#define fbt_state_at_switch(prev) READ_ONCE((prev)->state)
#endif
#endif

#ifdef FBT_HAVE_CLONE_FLAGS_64
typedef u64 fbt_clone_flags_t;
#else
typedef unsigned long fbt_clone_flags_t;
#endif

#ifdef FBT_HAVE_CPUID_BASE_HYPERVISOR
#include <asm/cpuid/api.h>
#define hypervisor_cpuid_base cpuid_base_hypervisor
#endif

#ifndef FBT_HAVE_HRTIMER_SETUP
#define hrtimer_setup(timer, fn, clock, mode) \
	(hrtimer_init(timer, clock, mode), (timer)->function = fn)
#endif

#ifdef FBT_HAVE_SYSTEM_DFL_WQ
#define system_unbound_wq system_dfl_wq
#endif

static inline void fbt_lockdep_set_hardirqs(bool enabled)
{
#ifdef CONFIG_TRACE_IRQFLAGS
	raw_cpu_write(hardirqs_enabled, enabled);
#endif
}

/*
 * A CPU that starts calls printk before it sets up FRED, and no list can name all that that runs.
 * No header shows that this has changed.
 */
static inline bool fbt_prints_without_exceptions(void)
{
#if defined(CONFIG_X86_FRED) && LINUX_VERSION_CODE < KERNEL_VERSION(7, 3, 0)
	return cpu_feature_enabled(X86_FEATURE_FRED);
#else
	return false;
#endif
}

/* SEV-ES or SNP, where RDPMC and other instructions end in a #VC that looks like an NMI. */
static inline bool fbt_registers_are_encrypted(void)
{
#ifdef FBT_HAVE_CC_PLATFORM
	return cc_platform_has(CC_ATTR_GUEST_STATE_ENCRYPT);
#elif defined(CONFIG_AMD_MEM_ENCRYPT)
	return sev_active();
#else
	return false;
#endif
}

/* Some kernels choose a thunk for the CPU, and still leave their returns at the first. */
static inline bool fbt_is_return_thunk(unsigned long addr)
{
	return addr && (addr == fbt_kernel.return_thunks[0] || addr == fbt_kernel.return_thunks[1]);
}

/* Retpolines and IBT both make the kernel build without them. */
static inline bool fbt_has_jump_tables(void)
{
	return !IS_ENABLED(CONFIG_RETPOLINE) && !IS_ENABLED(CONFIG_MITIGATION_RETPOLINE) &&
	       !IS_ENABLED(CONFIG_X86_KERNEL_IBT);
}

/* Under the ITS mitigation, an indirect jump is safe only at certain addresses. */
static inline bool fbt_indirect_jumps_are_placed(void)
{
#ifdef X86_FEATURE_INDIRECT_THUNK_ITS
	return cpu_feature_enabled(X86_FEATURE_INDIRECT_THUNK_ITS);
#else
	return false;
#endif
}

/* The mitigation then makes thunks as it needs them, with no names: "jmp *%reg; int3". */
static inline int fbt_placed_thunk_register(unsigned long addr)
{
	u8 bytes[4], *code = bytes;

	if (!fbt_indirect_jumps_are_placed() ||
	    copy_from_kernel_nofault(bytes, (const void *)addr, sizeof(bytes)))
		return -1;
	code += bytes[0] == 0x41;
	if (code[0] != 0xff || (code[1] & ~7) != 0xe0 || code[2] != INT3_INSN_OPCODE)
		return -1;
	return (code - bytes) * 8 + (code[1] & 7);
}

/* The register that the retpoline at @addr jumps through, or -1 if there is none. */
static inline int fbt_thunk_register(unsigned long addr)
{
	int kind, reg;

	for (kind = 0; addr && kind < ARRAY_SIZE(fbt_kernel.thunks); kind++) {
		for (reg = 0; reg < ARRAY_SIZE(*fbt_kernel.thunks); reg++) {
			if (fbt_kernel.thunks[kind][reg] == addr)
				return reg;
		}
	}
	return fbt_placed_thunk_register(addr);
}

#endif
