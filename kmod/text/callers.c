// SPDX-License-Identifier: GPL-2.0
#include <linux/mutex.h>
#include <linux/sizes.h>

#include "compat/compat.h"
#include "fire/context.h"
#include "text/callers.h"
#include "text/func.h"
#include "text/insn.h"

#define MAX_FUNCTION_SIZE SZ_64K
#define MAX_REACHED 1024 /* one function dispatches every system call by a jump */

static_assert(FBTRACE_MAX_NAME >= KSYM_NAME_LEN);

/* Returns the symbol's size, or 0 if there is none. */
static unsigned long look_up(unsigned long addr, unsigned long *offset, char *name)
{
	unsigned long size;
	char *module;

	return kernel_call(kallsyms_lookup)(addr, &size, offset, &module, name) ? size : 0;
}

int fbt_look_up(struct fbtrace_lookup *lookup)
{
	unsigned long offset = 0, size;

	lookup->name[sizeof(lookup->name) - 1] = '\0';
	if (!lookup->addr)
		lookup->addr = kernel_call(kallsyms_lookup_name)(lookup->name);
	size = look_up(lookup->addr, &offset, lookup->name);
	/* A kernel that keeps no names of data answers with the module's last function. */
	if (offset >= size)
		return -ENOENT;
	lookup->start = lookup->addr - offset;
	lookup->size = size;
	return 0;
}

/* The functions that a call can reach by jumps alone, in the order that they were found. */
struct reach {
	unsigned long callee;
	/* Each of these is FBTRACE_SOMEWHERE if there are several. */
	unsigned long caller; /* that jumps to it */
	unsigned long indirect; /* that jumps through a pointer */
	unsigned int count;
	unsigned long functions[MAX_REACHED];
	char name[KSYM_NAME_LEN];
	u8 code[MAX_FUNCTION_SIZE];
};

static void add_function(struct reach *reach, unsigned long addr)
{
	unsigned int i;

	for (i = 0; i < reach->count; i++) {
		if (reach->functions[i] == addr)
			return;
	}
	if (reach->count < MAX_REACHED)
		reach->functions[reach->count++] = addr;
	else
		reach->indirect = FBTRACE_SOMEWHERE;
}

static void add_suspect(unsigned long *suspect, unsigned long function)
{
	*suspect = !*suspect || *suspect == function ? function : FBTRACE_SOMEWHERE;
}

/* A @target of 0 is in a register. */
static void take_jump(struct reach *reach, unsigned long from, unsigned long target)
{
	if (!target || fbt_thunk_register(target) >= 0) {
		add_suspect(&reach->indirect, from);
		return;
	}
	target = fbt_skip_padding(target, reach->name);
	if (target == reach->callee)
		add_suspect(&reach->caller, from);
	else if (!fbt_is_return_thunk(target))
		add_function(reach, target);
}

/* Decodes a copy, since the function's module may go, and asks our own sites what they were. */
static bool decode_original(struct fbt_insn *insn, unsigned long addr, const u8 *copy, size_t left)
{
	unsigned long flags = fbt_interrupts_off();
	const struct fbt_site *site = fbt_site_find(addr);

	if (site && !fbt_site_is_spot(site) && READ_ONCE(site->was_patched))
		*insn = (struct fbt_insn){
			.class = !fbt_site_is_tail(site)		  ? FBT_INSN_PLAIN :
				 site->kind == FBTRACE_SITE_TAIL_INDIRECT ? FBT_INSN_JUMP_REGISTER :
									    FBT_INSN_JUMP,
			.target = site->resume,
			.length = fbt_site_span(site),
		};
	else
		site = NULL;
	fbt_interrupts_restore(flags);
	if (site)
		return true;
	if (!fbt_insn_decode(insn, (unsigned long)copy, (unsigned long)copy + left))
		return false;
	insn->target += addr - (unsigned long)copy;
	return true;
}

static void follow_jumps(struct reach *reach, unsigned long start)
{
	unsigned long offset = 0, at, size = look_up(start, &offset, reach->name);
	struct fbt_insn insn;

	size = min_t(unsigned long, size, MAX_FUNCTION_SIZE);
	if (offset || copy_from_kernel_nofault(reach->code, (const void *)start, size))
		return;
	for (at = 0; at < size && decode_original(&insn, start + at, reach->code + at, size - at);
	     at += insn.length) {
		if (insn.class == FBT_INSN_JUMP_REGISTER || insn.class == FBT_INSN_JUMP_MEMORY)
			take_jump(reach, start, 0);
		else if ((insn.class == FBT_INSN_JUMP || insn.class == FBT_INSN_JUMP_IF) &&
			 insn.target - start >= size)
			take_jump(reach, start, insn.target);
	}
}

/* Returns 0 unless what comes before the return address looks like a direct call. */
static unsigned long target_of_call(unsigned long return_address)
{
	struct {
		u8 opcode;
		s32 distance;
	} __packed call;

	if (copy_from_kernel_nofault(&call, (const void *)return_address - sizeof(call),
				     sizeof(call)) ||
	    call.opcode != CALL_INSN_OPCODE)
		return 0;
	return return_address + call.distance;
}

static unsigned long search(struct reach *reach, unsigned long target, unsigned long callee)
{
	unsigned int i, end;

	memset(reach, 0, offsetof(struct reach, functions));
	reach->callee = callee;
	target = fbt_skip_padding(target, reach->name);
	if (target != callee)
		add_function(reach, target);
	/* One jump further each time, so that the shortest way wins. */
	for (i = 0; i < reach->count && !reach->caller;) {
		for (end = reach->count; i < end; i++)
			follow_jumps(reach, reach->functions[i]);
		cond_resched();
	}
	return reach->caller ?: reach->indirect;
}

int fbt_find_tail_caller(struct fbtrace_tail_caller *request)
{
	/* A recorder asks thousands of times as it starts, and this is slow to allocate. */
	static struct reach reach;
	static DEFINE_MUTEX(reach_lock);
	unsigned long target = target_of_call(request->return_address);

	request->caller = 0;
	if (!target || target == request->callee || fbt_thunk_register(target) >= 0)
		return 0;
	mutex_lock(&reach_lock);
	request->caller = search(&reach, target, request->callee);
	mutex_unlock(&reach_lock);
	return 0;
}
