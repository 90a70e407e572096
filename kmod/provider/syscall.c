// SPDX-License-Identifier: GPL-2.0
/* The entries and the returns of system calls, in each ABI. fire/syscall.c fires them. */
#include <linux/trace_events.h>
#include <trace/events/syscalls.h>
#include <trace/syscall.h>

#include "compat/compat.h"
#include "fire/syscall.h"
#include "provider/provider.h"
#include "provider/syscall.h"

#define IA32_PREFIX "ia32:"

/* Kbuild takes these from the kernel's headers. */
static const char *const names[FBT_ABIS][FBT_SYSCALLS] = {
#define NATIVE(name, number) [FBT_ABI_NATIVE][number] = #name,
#define IA32(name, number) \
	[FBT_ABI_IA32][number] = IS_ENABLED(CONFIG_IA32_EMULATION) ? IA32_PREFIX #name : NULL,
#include "provider/syscall_numbers.h"
};

static unsigned int users;
static bool is_registered;

#define for_each_syscall(abi, number)                             \
	for (abi = 0; abi < FBT_ABIS; abi++)                      \
		for (number = 0; number < FBT_SYSCALLS; number++) \
			if (!names[abi][number]) {                \
			} else

static bool accepts(const struct fbtrace_request *request)
{
	return !request->offset && request->registers[FBTRACE_ENTRY] <= FBTRACE_MAX_ARGS &&
	       !(request->flags &
		 (FBTRACE_PROBE_CALL_SITE | FBTRACE_PROBE_HEAD | FBTRACE_PROBE_PART));
}

static int list(const struct fbt_object *object, fbt_symbol_fn *visit, void *data)
{
	int abi, number, err = 0;

	for_each_syscall(abi, number)
	{
		if (!err && !object->module)
			err = visit(data, names[abi][number],
				    (unsigned long)&fbt_syscalls[abi][number], 0);
	}
	return err;
}

static struct fbt_probe *find(const struct fbt_target *target, enum fbtrace_kind kind)
{
	unsigned long offset = target->addr - (unsigned long)fbt_syscalls;

	if (offset >= sizeof(fbt_syscalls) || offset % sizeof(struct fbt_syscall))
		return NULL;
	return &((struct fbt_syscall *)target->addr)->probes[kind == FBTRACE_KIND_RETURN];
}

static enum fbtrace_refusal claim(const struct fbt_target *target, enum fbtrace_kind kind,
				  struct fbt_probe **probe)
{
	*probe = find(target, kind);
	users += *probe != NULL;
	return *probe ? FBTRACE_OK : FBTRACE_REFUSE_NOT_FUNCTION;
}

static void release(struct fbt_probe *probe)
{
	users--;
}

static int commit(void)
{
	int err = 0;

	/* These do nothing but stop the build, if a tracepoint's parameters have changed. */
	check_trace_callback_type_sys_enter(fbt_on_sys_enter);
	check_trace_callback_type_sys_exit(fbt_on_sys_exit);

	if (!users == !is_registered)
		return 0;
	if (users) {
		fbt_syscalls_reset();
		err = tracepoint_probe_register(fbt_kernel.sys_exit, fbt_on_sys_exit, NULL);
		if (err)
			return err;
		err = tracepoint_probe_register(fbt_kernel.sys_enter, fbt_on_sys_enter, NULL);
	} else {
		tracepoint_probe_unregister(fbt_kernel.sys_enter, fbt_on_sys_enter, NULL);
	}
	is_registered = users && !err;
	if (!is_registered) {
		tracepoint_probe_unregister(fbt_kernel.sys_exit, fbt_on_sys_exit, NULL);
		tracepoint_synchronize_unregister();
	}
	return err;
}

static int init(void)
{
	int abi, number;

	for_each_syscall(abi, number)
	{
		fbt_syscalls[abi][number].is_exec = strstr(names[abi][number], "execve");
		fbt_syscalls[abi][number].is_sigreturn = strstr(names[abi][number], "sigreturn");
	}
	for (number = 0; number < FBT_ABIS * FBT_SYSCALLS; number++) {
		struct fbt_syscall *syscall =
			&fbt_syscalls[number / FBT_SYSCALLS][number % FBT_SYSCALLS];

		fbt_probe_init(&syscall->probes[FBTRACE_ENTRY], FBTRACE_KIND_ENTRY);
		fbt_probe_init(&syscall->probes[FBTRACE_RETURN], FBTRACE_KIND_RETURN);
	}
	return 0;
}

/* ftrace keeps what each was declared with. The caller holds its lock. */
static const struct syscall_metadata *find_metadata(const char *name)
{
	struct trace_event_call *event;

	list_for_each_entry(event, fbt_kernel.trace_events, list) {
		const struct syscall_metadata *found = event->data;

		if (!fbt_is_in_kernel_image(event) ||
		    strcmp(event->class->system, "syscalls") != 0 ||
		    !str_has_prefix(trace_event_name(event), "sys_enter_"))
			continue;
		if ((u32)found->syscall_nr < FBT_SYSCALLS &&
		    !strcmp(names[FBT_ABI_NATIVE][found->syscall_nr] ?: "", name))
			return found;
	}
	return NULL;
}

int fbt_syscall_signature(struct fbtrace_signature *signature)
{
	char *text = signature->text, *last = text + sizeof(signature->text) - 1;
	const struct syscall_metadata *found;
	int i;

	*last = '\0';
	down_read(fbt_kernel.trace_events_lock);
	found = *text ? find_metadata(text) : NULL;
	up_read(fbt_kernel.trace_events_lock);
	if (!found)
		return -ENOENT;
	memset(text, 0, sizeof(signature->text));
	for (i = 0; i < found->nb_args && text < last; i++)
		text += scnprintf(text, last - text, "%s %s", found->types[i], found->args[i]) + 1;
	return 0;
}

const struct fbt_provider fbt_syscall_provider = {
	.points = FBTRACE_BOTH_POINTS,
	.kinds = { FBTRACE_KIND_ENTRY, FBTRACE_KIND_RETURN },
	.accepts = accepts,
	.list = list,
	.find = find,
	.claim = claim,
	.release = release,
	.count_sites = fbt_count_one_site,
	.commit = commit,
	.init = init,
};
