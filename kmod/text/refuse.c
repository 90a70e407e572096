// SPDX-License-Identifier: GPL-2.0
/*
 * Functions that no engine may touch. The jump engine is held to the same list
 * as the traps, because a jump goes into the text by way of an int3.
 */
#include <linux/string.h>
#include <asm/ibt.h>

#include "compat/unexported.h"
#include "fire/trap.h"
#include "text/refuse.h"

/* Between the exception and our handler, or on the way back: a trap would recurse. */
static const char *const trap_path[] = {
	"__kgdb_notify",
	"__rcu_read_lock",
	"__rcu_read_unlock",
	"__traceiter_notifier_run",
	"atomic_notifier_call_chain",
	"do_error_trap",
	"dynamic_irqentry_exit_cond_resched",
	"error_get_trap_addr",
	"handle_invalid_op",
	"kgdb_handle_exception",
	"kgdb_ll_trap",
	"notifier_call_chain",
	"notify_die",
	"perf_swevent_get_recursion_context", /* when perf watches the notifier_run tracepoint */
	"perf_swevent_put_recursion_context",
	"perf_tp_event",
	"perf_trace_run_bpf_submit",
	"raw_irqentry_exit_cond_resched",
	"rcu_read_unlock_special",
	"rcu_unlock_needs_exp_handling",
	"uprobe_get_trap_addr",
};

/* Probe context calls these, or they run holding something that it needs. */
static const char *const fire_path[] = {
	"arch_rethook_fixup_return",
	"arch_rethook_prepare",
	"hpet_readl",
	"objpool_pop",
	"objpool_push",
};

/* Run by a CPU that is starting, resuming or leaving for kexec, with no usable IDT. */
static const char *const without_idt[] = {
	"__restore_processor_state",
	"cpu_init_exception_handling",
	"cpu_init_fred_exceptions",
	"cpu_init_fred_rsps",
	"cpu_init_secondary",
	"cr4_init",
	"cr4_set_bits",
	"cr4_set_bits_irqsoff",
	"cr4_update_irqsoff",
	"fix_processor_context",
	"load_current_idt",
	"load_segments",
	"machine_kexec",
	"native_gdt_invalidate",
	"native_idt_invalidate",
	"native_load_gdt",
	"native_load_idt",
	"native_load_tr_desc",
	"native_read_cr4",
	"native_store_gdt",
	"native_write_cr0",
	"native_write_cr2",
	"native_write_cr3",
	"native_write_cr4",
	"native_write_gdt_entry",
	"native_write_msr",
	"restore_processor_state",
	"setup_getcpu",
	"setup_ghcb",
	"snp_register_ghcb_early",
	"snp_register_per_cpu_ghcb",
	"start_secondary",
	"tss_setup_io_bitmap",
	"tss_setup_ist",
};

/* Run by a CPU that has been reported dead, which no IPI or grace period waits for. */
static const char *const after_death[] = {
	"acpi_idle_play_dead",	 "acpi_processor_ffh_play_dead",
	"arch_cpu_idle_dead",	 "cpu_report_death",
	"cpuhp_ap_report_dead",	 "cpuidle_get_cpu_driver",
	"cpuidle_play_dead",	 "hlt_play_dead",
	"intel_idle_enter_dead", "mwait_play_dead",
	"native_play_dead",	 "play_dead_common",
	"tboot_shutdown",
};

static bool is_listed(const char *const *list, size_t count, const char *name)
{
	while (count--) {
		if (list[count][0] == name[0] && !strcmp(list[count], name))
			return true;
	}
	return false;
}

#define listed(list, name) is_listed(list, ARRAY_SIZE(list), name)

static bool in_section(unsigned long addr, const char *start, const char *end)
{
	return addr >= (unsigned long)start && addr < (unsigned long)end;
}

static bool notified_before_us(unsigned long addr)
{
	const struct notifier_block *block;
	bool found = false;

	rcu_read_lock();
	for (block = rcu_dereference(fbt_kernel.die_chain->head);
	     block && block != &fbt_trap_notifier; block = rcu_dereference(block->next))
		found |= (unsigned long)block->notifier_call == addr;
	rcu_read_unlock();
	return found;
}

bool fbt_is_cold_part(const char *name)
{
	const char *suffix = strstr(name, ".cold");

	return suffix && (suffix[5] == '\0' || suffix[5] == '.');
}

/* The blacklist names a function as the source does, and so misses its clones. */
static bool original_is_blacklisted(const struct fbt_object *object, const char *plain_name)
{
	return fbt_object_blacklists(object, kernel_call(kallsyms_lookup_name)(plain_name));
}

/* ftrace's nop is the first instruction, or follows an ENDBR. */
unsigned long fbt_find_fentry(unsigned long addr)
{
	unsigned long ip = kernel_call(ftrace_location_range)(addr, addr + ENDBR_INSN_SIZE);

	return ip == addr || ip == addr + ENDBR_INSN_SIZE ? ip : 0;
}

enum fbtrace_refusal fbt_vet_function(struct fbt_object *object, unsigned long addr,
				      unsigned long *end, unsigned long *fentry)
{
	unsigned long size, offset;
	char name[KSYM_NAME_LEN];
	char *module, *suffix;

	if (object->module == THIS_MODULE)
		return FBTRACE_REFUSE_SELF;
	if (!fbt_object_contains(object, addr) ||
	    !kernel_call(kallsyms_lookup)(addr, &size, &offset, &module, name) || offset)
		return FBTRACE_REFUSE_NOT_FUNCTION;
	if (str_has_prefix(name, "__pfx_") || str_has_prefix(name, "__cfi_"))
		return FBTRACE_REFUSE_PADDING;
	if (fbt_is_cold_part(name))
		return FBTRACE_REFUSE_COLD;
	if (in_section(addr, fbt_kernel.noinstr_text, fbt_kernel.noinstr_text_end) ||
	    in_section(addr, fbt_kernel.entry_text, fbt_kernel.entry_text_end))
		return FBTRACE_REFUSE_NOINSTR;

	suffix = strchr(name, '.');
	if (suffix)
		*suffix = '\0';
	if (notified_before_us(addr) || (!object->module && listed(trap_path, name)))
		return FBTRACE_REFUSE_TRAP_PATH;
	if (!object->module && listed(fire_path, name))
		return FBTRACE_REFUSE_FIRE_PATH;
	if (!object->module && listed(without_idt, name))
		return FBTRACE_REFUSE_NO_IDT;
	if (listed(after_death, name))
		return FBTRACE_REFUSE_DEAD_CPU;

	if (fbt_object_index(object))
		return FBTRACE_REFUSE_NO_MEMORY;
	if (fbt_object_blacklists(object, addr) ||
	    (suffix && original_is_blacklisted(object, name)))
		return FBTRACE_REFUSE_BLACKLISTED;

	*end = fbt_object_symbol_end(object, addr, size);
	*fentry = fbt_find_fentry(addr);
	return *fentry ? FBTRACE_OK : FBTRACE_REFUSE_NOTRACE;
}
