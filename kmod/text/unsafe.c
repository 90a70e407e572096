// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>

#include "compat/compat.h"
#include "fire/trap.h"
#include "text/insn.h"
#include "text/unsafe.h"

#define MAX_REACHED 1024
#define MAX_DEPTH 8 /* of calls, through functions that cannot be probed anyway */

/* A root is unsafe, and so is what it calls. */
struct root {
	const char *name;
	enum fbtrace_refusal reason;
	u8 levels; /* of functions that could be probed, below the root */
	const char *until; /* what it calls from the first of these on is safe, or another root */
};

static const struct root roots[] = {
	/* Between the exception and our handler, or on the way back: a trap would recurse. */
	{ "do_int3", FBTRACE_REFUSE_TRAP_PATH, 3, "notify_die" },
	{ "do_error_trap", FBTRACE_REFUSE_TRAP_PATH, 2, "notify_die" },
	{ "handle_invalid_op", FBTRACE_REFUSE_TRAP_PATH, 2, "do_error_trap" },
	{ "uprobe_get_trap_addr", FBTRACE_REFUSE_TRAP_PATH, 1 },
	{ "notify_die", FBTRACE_REFUSE_TRAP_PATH, 2 },
	{ "raw_irqentry_exit_cond_resched", FBTRACE_REFUSE_TRAP_PATH },
	{ "dynamic_irqentry_exit_cond_resched", FBTRACE_REFUSE_TRAP_PATH },
	{ "irqentry_exit_cond_resched", FBTRACE_REFUSE_TRAP_PATH },
	{ "rcu_unlock_needs_exp_handling", FBTRACE_REFUSE_TRAP_PATH, 1 },
	/* Reached by pointers, when perf watches the notifier_run tracepoint. */
	{ "__traceiter_notifier_run", FBTRACE_REFUSE_TRAP_PATH },
	{ "perf_trace_notifier_info", FBTRACE_REFUSE_TRAP_PATH, 1 },
	{ "perf_tp_event", FBTRACE_REFUSE_TRAP_PATH },
	{ "perf_swevent_put_recursion_context", FBTRACE_REFUSE_TRAP_PATH },

	/* Probe context calls these outside its guard, or they run holding something that it needs. */
	{ "rethook_try_get", FBTRACE_REFUSE_FIRE_PATH, 2 },
	{ "rethook_hook", FBTRACE_REFUSE_FIRE_PATH, 2 },
	{ "arch_rethook_trampoline_callback", FBTRACE_REFUSE_FIRE_PATH, 2 },
	{ "hpet_readl", FBTRACE_REFUSE_FIRE_PATH },
	/* In a TDX guest, a second #VE before this has read the first is a double fault. */
	{ "tdx_get_ve_info", FBTRACE_REFUSE_FIRE_PATH, 1 },

	/* Run by a CPU that is starting, resuming or leaving for kexec, with no usable IDT. */
	{ "start_secondary", FBTRACE_REFUSE_NO_IDT, 3,
	  "load_current_idt cpu_init_exception_handling cpu_init_secondary" },
	{ "cpu_init_secondary", FBTRACE_REFUSE_NO_IDT, 3, "cpu_init_exception_handling" },
	{ "cpu_init_exception_handling", FBTRACE_REFUSE_NO_IDT, 3 },
	{ "restore_processor_state", FBTRACE_REFUSE_NO_IDT, 3,
	  "__restore_processor_state kernel_fpu_end tsc_verify_tsc_adjust" },
	{ "__restore_processor_state", FBTRACE_REFUSE_NO_IDT, 3,
	  "kernel_fpu_end tsc_verify_tsc_adjust" },
	{ "load_current_idt", FBTRACE_REFUSE_NO_IDT, 1 },
	{ "machine_kexec", FBTRACE_REFUSE_NO_IDT, 1 },

	/* Run by a CPU that has been reported dead, which no IPI or grace period waits for. */
	{ "arch_cpu_idle_dead", FBTRACE_REFUSE_DEAD_CPU, 1 },
};

/* Each way to play dead is a root too, and is reached by a pointer. */
static const struct root way_to_die = { NULL, FBTRACE_REFUSE_DEAD_CPU, 1 };

/* Where RDTSC can raise a #VC, whose handler decodes the instruction. */
static const struct root vc_roots[] = {
	{ "vc_raw_handle_exception", FBTRACE_REFUSE_FIRE_PATH, 2 },
	{ "insn_decode", FBTRACE_REFUSE_FIRE_PATH, MAX_DEPTH },
};

/* Others come and go with versions and compilers. Without these, the walk would prove nothing. */
static const char *const vital_roots[] = { "notify_die",
					   IS_ENABLED(CONFIG_SMP) ? "start_secondary" : NULL };

/*
 * Those paths name these, but get to them only when the machine is going down anyway, or
 * stopping in a debugger, or with interrupts on. To leave one out makes more functions refused, never fewer.
 */
static const char off_the_path[] =
	"printk _printk _printk_deferred __warn __warn_printk panic vpanic vsnprintf dump_stack __stack_chk_fail "
	"preempt_schedule preempt_schedule_notrace preempt_schedule_thunk "
	"preempt_schedule_notrace_thunk call_rcu kprobe_int3_handler kgdb_handle_exception";

static struct reached {
	unsigned long addr;
	u8 reason;
	u8 levels;
	u8 depth;
	bool is_due; /* to have its calls followed */
	const struct root *root; /* if it is one */
} reached[MAX_REACHED];

static unsigned int nr_reached;
static bool overflowed;

static bool is_among(const char *name, const char *list)
{
	size_t length = strcspn(name, ".");

	for (; *list; list += strcspn(list, " "), list += *list == ' ') {
		if (strcspn(list, " ") == length && !strncmp(list, name, length))
			return true;
	}
	return false;
}

/* Not the one that wakes the dead, nor Xen PV's, where we do not load. */
static bool plays_dead(const char *name)
{
	return (strstr(name, "play_dead") || strstr(name, "enter_dead")) &&
	       !str_has_prefix(name, "smp_kick_") && !str_has_prefix(name, "xen_");
}

static struct reached *find(unsigned long addr)
{
	struct reached *function;

	for (function = reached; function < reached + nr_reached; function++) {
		if (function->addr == addr)
			return function;
	}
	return NULL;
}

static void __init reach(struct reached new)
{
	struct reached *old = find(new.addr);
	u8 reason = old ? old->reason : FBTRACE_OK;

	new.is_due = true;
	if (!old && nr_reached == MAX_REACHED)
		overflowed = true;
	else if (!old)
		reached[nr_reached++] = new;
	else if (!old->root &&
		 (new.levels > old->levels || (new.levels == old->levels &&new.depth < old->depth)))
		*old = new;
	if (old)
		old->reason = min_t(u8, reason, new.reason);
}

static const struct root *__init root_named(const char *name, const struct root *root, size_t count)
{
	for (; count--; root++) {
		if (root->name[0] == name[0] && is_among(name, root->name))
			return root;
	}
	return NULL;
}

static FBT_SYMBOL_CALLBACK(__init find_roots, is_encrypted, name, addr)
{
	const struct root *root = root_named(name, roots, ARRAY_SIZE(roots));

	if (addr >= (unsigned long)fbt_kernel.text_end)
		return 1;
	if (!str_has_prefix(name, "__pfx_") && plays_dead(name))
		root = &way_to_die;
	if (!root && *(bool *)is_encrypted)
		root = root_named(name, vc_roots, ARRAY_SIZE(vc_roots));
	if (root && addr >= (unsigned long)fbt_kernel.text)
		reach((struct reached){ addr, root->reason, root->levels, .root = root });
	return 0;
}

/* Returns false once the danger has passed. */
static bool __init follow_call(const struct reached *caller, unsigned long target, char *name)
{
	const char *until = caller->root ? caller->root->until : NULL;
	unsigned long size, offset;
	char *module;
	bool can_probe;

	target = fbt_skip_padding(target, name);
	if (!kernel_call(kallsyms_lookup)(target, &size, &offset, &module, name) || module ||
	    is_among(name, off_the_path))
		return true;
	if (until && is_among(name, until))
		return false;
	target -= offset;
	can_probe = fbt_find_fentry(target) && !kernel_call(within_kprobe_blacklist)(target);
	if (caller->levels && caller->depth < MAX_DEPTH)
		reach((struct reached){ target, caller->reason, caller->levels - can_probe,
					caller->depth + 1 });
	return true;
}

/* Returns where the danger passed, or @end. */
static unsigned long __init follow_range(const struct reached *caller, unsigned long size,
					 unsigned long addr, unsigned long end, char *name)
{
	struct fbt_insn insn;

	for (; addr < end && fbt_insn_decode(&insn, addr, end); addr += insn.length) {
		bool branches = insn.class == FBT_INSN_CALL || insn.class == FBT_INSN_JUMP ||
				insn.class == FBT_INSN_JUMP_IF;

		if (branches && insn.target - caller->addr >= size &&
		    !follow_call(caller, insn.target, name))
			return addr;
	}
	return end;
}

static void __init follow_calls(struct reached caller, char *name)
{
	unsigned long size, offset, addr, end, safe, block = 0;
	struct fbt_insn insn;
	char *module;

	if (!caller.levels ||
	    !kernel_call(kallsyms_lookup)(caller.addr, &size, &offset, &module, name))
		return;
	end = caller.addr + size;
	/* Past ftrace's nop, which may be a call of some tracer's. */
	addr = fbt_find_fentry(caller.addr);
	safe = follow_range(&caller, size, addr ? addr + CALL_INSN_SIZE : caller.addr, end, name);

	/* A compiler lays out what is unlikely last, in blocks that jump back to where they belong. */
	for (addr = safe; addr < end && fbt_insn_decode(&insn, addr, end); addr += insn.length) {
		if (block && (insn.class == FBT_INSN_JUMP || insn.class == FBT_INSN_JUMP_IF) &&
		    insn.target - caller.addr <= safe - caller.addr)
			follow_range(&caller, size, block, addr, name);
		if (!fbt_insn_falls_through(&insn))
			block = addr + insn.length;
	}
}

static bool __init has_vital_roots(void)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(vital_roots) && vital_roots[i]; i++) {
		if (!find(kernel_call(kallsyms_lookup_name)(vital_roots[i]))) {
			pr_err("this kernel has no function %s, from which to tell what is safe\n",
			       vital_roots[i]);
			return false;
		}
	}
	return true;
}

int __init fbt_unsafe_init(void)
{
	bool is_encrypted = fbt_registers_are_encrypted(), again = true;
	char name[KSYM_NAME_LEN];
	unsigned int i;

	kernel_call(kallsyms_on_each_symbol)(find_roots, &is_encrypted);
	if (!has_vital_roots())
		return -ENOENT;
	/* Or we might read another patcher's passing int3. */
	mutex_lock(fbt_kernel.text_mutex);
	while (again) {
		again = false;
		for (i = 0; i < nr_reached; i++) {
			if (!reached[i].is_due)
				continue;
			reached[i].is_due = false;
			follow_calls(reached[i], name);
			again = true;
		}
	}
	mutex_unlock(fbt_kernel.text_mutex);
	if (overflowed)
		pr_err("this kernel's traps and CPU starts call too much to tell what is safe\n");
	return overflowed ? -E2BIG : 0;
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

enum fbtrace_refusal fbt_unsafe_reason(const struct fbt_object *object, unsigned long addr,
				       const char *name)
{
	const struct reached *function = object->module ? NULL : find(addr);

	if (notified_before_us(addr))
		return FBTRACE_REFUSE_TRAP_PATH;
	if (function)
		return function->reason;
	return plays_dead(name) ? FBTRACE_REFUSE_DEAD_CPU : FBTRACE_OK;
}
