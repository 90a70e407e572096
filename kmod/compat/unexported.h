/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Everything that fbtrace uses and the kernel does not export.
 *
 * The kernel seals the ENDBR of functions whose address it never takes, so an
 * indirect call to a looked-up address faults on a CPU with IBT. Each function
 * therefore has a static call, which is a direct one:
 *
 *	kernel_call(text_poke)(addr, bytes, len);
 */
#ifndef FBT_COMPAT_UNEXPORTED_H
#define FBT_COMPAT_UNEXPORTED_H

#include <linux/extable.h>
#include <linux/ftrace.h>
#include <linux/jump_label.h>
#include <linux/kallsyms.h>
#include <linux/kprobes.h>
#include <linux/mutex.h>
#include <linux/notifier.h>
#include <linux/perf_event.h>
#include <linux/static_call.h>
#include <linux/tracepoint.h>
#include <linux/uaccess.h>
#include <asm/insn.h>
#include <asm/text-patching.h>

#ifndef CONFIG_RETHOOK
#define FBT_RETHOOK_FUNCTIONS(F)
#else
#include <linux/rethook.h>
#ifdef FBT_HAVE_RETHOOK_POOL
#define FBT_RETHOOK_POOL_FUNCTIONS(F)
#else
#define FBT_RETHOOK_POOL_FUNCTIONS(F) F(rethook_add_node)
#endif
#define FBT_RETHOOK_FUNCTIONS(F) \
	F(rethook_alloc)         \
	F(rethook_free) F(rethook_try_get) F(rethook_hook) FBT_RETHOOK_POOL_FUNCTIONS(F)
#endif

#ifndef FBT_HAVE_EXECMEM
#include <linux/moduleloader.h>
#define FBT_EXECMEM_FUNCTIONS(F) F(module_memfree)
#define fbt_free_insn_page kernel_call(module_memfree)
#else
#include <linux/execmem.h>
#define FBT_EXECMEM_FUNCTIONS(F) F(execmem_free)
#define fbt_free_insn_page kernel_call(execmem_free)
#endif

/* clang-format off */
#define FBT_UNEXPORTED_FUNCTIONS(F)	\
	F(kallsyms_lookup_name)		\
	F(kallsyms_lookup)		\
	F(kallsyms_on_each_symbol)	\
	F(ftrace_location_range)	\
	F(ftrace_find_rec_direct)	\
	F(ftrace_free_filter)		\
	F(insn_decode)			\
	F(perf_event_read_local)	\
	F(text_poke)			\
	F(alloc_insn_page)		\
	F(within_kprobe_blacklist)	\
	FBT_EXECMEM_FUNCTIONS(F)	\
	FBT_RETHOOK_FUNCTIONS(F)

#define FBT_UNEXPORTED_DATA(D)							\
	D(struct mutex, text_mutex, "text_mutex")				\
	D(struct mutex, kprobe_mutex, "kprobe_mutex")				\
	D(struct mutex, direct_mutex, "direct_mutex")				\
	D(struct mutex, module_mutex, "module_mutex")				\
	D(struct list_head, modules, "modules")					\
	D(struct hlist_head, kprobe_table, "kprobe_table")			\
	D(struct list_head, kprobe_blacklist, "kprobe_blacklist")		\
	D(struct atomic_notifier_head, die_chain, "die_chain")			\
	D(int, ftrace_enabled, "ftrace_enabled")				\
	D(int, ftrace_disabled, "ftrace_disabled")				\
	D(char, text, "_stext")							\
	D(char, text_end, "_etext")						\
	D(char, task_switch, "__switch_to")					\
	D(char, noinstr_text, "__noinstr_text_start")				\
	D(char, noinstr_text_end, "__noinstr_text_end")				\
	D(char, entry_text, "__entry_text_start")				\
	D(char, entry_text_end, "__entry_text_end")				\
	D(struct jump_entry, jump_labels, "__start___jump_table")		\
	D(struct jump_entry, jump_labels_end, "__stop___jump_table")		\
	D(struct static_call_site, static_calls, "__start_static_call_sites")	\
	D(struct static_call_site, static_calls_end, "__stop_static_call_sites")\
	D(struct exception_table_entry, fixups, "__start___ex_table")		\
	D(struct exception_table_entry, fixups_end, "__stop___ex_table")	\
	D(struct tracepoint, sched_switch, "__tracepoint_sched_switch")		\
	D(struct tracepoint, sched_waking, "__tracepoint_sched_waking")		\
	D(struct tracepoint, task_newtask, "__tracepoint_task_newtask")		\
	D(struct tracepoint, task_rename, "__tracepoint_task_rename")		\
	D(struct tracepoint, task_free, "__tracepoint_sched_process_free")	\
	D(struct tracepoint, sys_enter, "__tracepoint_sys_enter")		\
	D(struct tracepoint, sys_exit, "__tracepoint_sys_exit")			\
	D(struct list_head, trace_events, "ftrace_events")			\
	D(struct rw_semaphore, trace_events_lock, "trace_event_sem")
/* clang-format on */

/* The number of buckets in kprobe_table, which only kernel/kprobes.c knows. */
#define FBT_KPROBE_BUCKETS 64

#define FBT_DECLARE_CALL(name) DECLARE_STATIC_CALL(fbt_##name, name);
FBT_UNEXPORTED_FUNCTIONS(FBT_DECLARE_CALL)

#define kernel_call(name) static_call(fbt_##name)

#define FBT_DECLARE_DATA(type, field, symbol) type *field;
struct fbt_kernel_data {
	FBT_UNEXPORTED_DATA(FBT_DECLARE_DATA)
	unsigned long return_thunks[2]; /* as compiled, and as chosen; 0 in a kernel without them */
	unsigned long rethook_trampoline; /* or kretprobes' own */
	struct tracepoint *cgroup_attach_task; /* NULL in a kernel without cgroups */
	unsigned long graph_trampoline; /* 0 in a kernel without function_graph */
	unsigned long thunks[4]
			    [16]; /* of each kind, for indirect branches by each register; or 0 */
};

extern struct fbt_kernel_data fbt_kernel;

int fbt_unexported_init(void);

#endif
