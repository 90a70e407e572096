// SPDX-License-Identifier: GPL-2.0
#include <linux/kprobes.h>
#include <linux/string.h>

#include "compat/unexported.h"

#define DEFINE_CALL(name) DEFINE_STATIC_CALL_NULL(fbt_##name, name);
FBT_UNEXPORTED_FUNCTIONS(DEFINE_CALL)

struct fbt_kernel_data fbt_kernel __ro_after_init;

/* A kprobe that is never enabled finds the function that finds the others. */
static int __init find_lookup_function(void)
{
	struct kprobe kp = { .symbol_name = "kallsyms_lookup_name", .flags = KPROBE_FLAG_DISABLED };
	char symbol[KSYM_SYMBOL_LEN];
	unsigned long offset;
	int err;

	err = register_kprobe(&kp);
	if (err) {
		pr_err("cannot place a kprobe to find kallsyms_lookup_name: error %d\n", err);
		return err;
	}
	unregister_kprobe(&kp);

	/* It may sit past an ENDBR, and call depth tracking needs the true start. */
	sprint_symbol(symbol, (unsigned long)kp.addr);
	if (sscanf(strchrnul(symbol, '+'), "+%lx", &offset) != 1)
		return -ENOENT;
	static_call_update(fbt_kallsyms_lookup_name,
			   (typeof(&kallsyms_lookup_name))(kp.addr - offset));
	return 0;
}

static void *__init require(const char *name, int *err)
{
	unsigned long addr = kernel_call(kallsyms_lookup_name)(name);

	if (!addr) {
		pr_err("this kernel has no symbol %s\n", name);
		*err = -ENOENT;
	}
	return (void *)addr;
}

/* By name, since early 5.15 has them in another order than the machine numbers its registers. */
static void __init find_thunks(void)
{
	static const char *const kinds[ARRAY_SIZE(fbt_kernel.thunks)] __initconst = {
		"",
		"call_",
		"jump_",
		"its_",
	};
	static const char *const registers[ARRAY_SIZE(*fbt_kernel.thunks)] __initconst = {
		"rax", "rcx", "rdx", "rbx", NULL,  "rbp", "rsi", "rdi",
		"r8",  "r9",  "r10", "r11", "r12", "r13", "r14", "r15",
	};
	char name[KSYM_NAME_LEN];
	int kind, reg;

	for (kind = 0; kind < ARRAY_SIZE(kinds); kind++) {
		for (reg = 0; reg < ARRAY_SIZE(registers); reg++) {
			if (!registers[reg])
				continue;
			snprintf(name, sizeof(name), "__x86_indirect_%sthunk_%s", kinds[kind],
				 registers[reg]);
			fbt_kernel.thunks[kind][reg] = kernel_call(kallsyms_lookup_name)(name);
			if (!fbt_kernel.thunks[kind][reg])
				break;
		}
	}
}

int __init fbt_unexported_init(void)
{
	const unsigned long *thunk;
	int err;

	err = find_lookup_function();
	if (err)
		return err;

#define RESOLVE_CALL(name) static_call_update(fbt_##name, (typeof(&name))require(#name, &err));
	FBT_UNEXPORTED_FUNCTIONS(RESOLVE_CALL)
#define RESOLVE_DATA(type, field, symbol) fbt_kernel.field = require(symbol, &err);
	FBT_UNEXPORTED_DATA(RESOLVE_DATA)

	thunk = (void *)kernel_call(kallsyms_lookup_name)("x86_return_thunk");
	fbt_kernel.return_thunks[0] = kernel_call(kallsyms_lookup_name)("__x86_return_thunk");
	fbt_kernel.return_thunks[1] = thunk ? *thunk : 0;
	fbt_kernel.graph_trampoline = kernel_call(kallsyms_lookup_name)("return_to_handler");
	fbt_kernel.rethook_trampoline =
		kernel_call(kallsyms_lookup_name)("arch_rethook_trampoline")	  ?:
			kernel_call(kallsyms_lookup_name)("kretprobe_trampoline") ?:
			kernel_call(kallsyms_lookup_name)("__kretprobe_trampoline");
	fbt_kernel.cgroup_attach_task =
		(void *)kernel_call(kallsyms_lookup_name)("__tracepoint_cgroup_attach_task");
	find_thunks();
	return err;
}
