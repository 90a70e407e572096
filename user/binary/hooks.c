// SPDX-License-Identifier: GPL-2.0
#include <sys/syscall.h>

#include <fbtrace/ring.h>

#include "agent/layout.h"
#include "binary/hooks.h"

#define RAX 0
#define SYSCALL_BYTES "\x0f\x05"
/* From the loading of its number to a system call, in instructions. */
#define MAX_SETUP 12

static const struct {
	const char *name;
	u32 hook;
} by_name[] = {
	{ "_dl_debug_state", AGENT_HOOK_LOADER },
	{ "_Unwind_Find_FDE", AGENT_HOOK_UNWINDER },
	{ "swapcontext", AGENT_HOOK_SWAP_CONTEXT },
	{ "setcontext", AGENT_HOOK_SET_CONTEXT },
	{ "__xray_patch", AGENT_HOOK_PATCHER },
	{ "__xray_patch_function", AGENT_HOOK_PATCHER },
	{ "__xray_unpatch", AGENT_HOOK_PATCHER },
	{ "__xray_unpatch_function", AGENT_HOOK_PATCHER },
};

static const struct call {
	u32 number;
	bool comes_back; /* to a second hook */
	unsigned int blindness;
} calls[] = {
	{ SYS_clone, true, BLIND_TO_THREADS },
	{ SYS_clone3, true, BLIND_TO_THREADS },
	{ SYS_fork, true, BLIND_TO_THREADS },
	{ SYS_vfork, true, BLIND_TO_THREADS },
	{ SYS_execve, true, BLIND_TO_EXEC },
	{ SYS_execveat, true, BLIND_TO_EXEC },
	{ SYS_prctl, false, BLIND_TO_FILTERS },
	{ SYS_seccomp, false, BLIND_TO_FILTERS },
	{ SYS_sigaltstack },
	{ SYS_arch_prctl },
	{ SYS_setrlimit },
	{ SYS_prlimit64 },
	{ SYS_mlockall },
};

static const struct call any_call = { 0, true, BLIND_TO_FILTERS };

static const struct call *find_call(u64 number)
{
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		if (calls[i].number == number)
			return &calls[i];
	}
	return NULL;
}

static u32 named_hook(const struct binary *binary, const struct piece *piece)
{
	for (size_t i = 0; piece->label && i < ARRAY_SIZE(by_name); i++) {
		const struct label *label = binary_label(binary, by_name[i].name);

		/* Our own runtime, which has no modes, patches around us. */
		if (label && label->addr == piece->start &&
		    (by_name[i].hook != AGENT_HOOK_PATCHER ||
		     binary_label(binary, "__xray_log_select_mode")))
			return by_name[i].hook;
	}
	return 0;
}

static bool has_syscall_bytes(const struct binary *binary, const struct piece *piece)
{
	return memmem(binary_code(binary, piece->start), piece->end - piece->start, SYSCALL_BYTES,
		      strlen(SYSCALL_BYTES));
}

bool piece_may_need_hooks(const struct binary *binary, const struct piece *piece)
{
	if (piece->may_land || piece->may_switch || named_hook(binary, piece))
		return true;
	for (const struct piece *part = piece; part; part = part->next_part) {
		if (has_syscall_bytes(binary, part))
			return true;
	}
	return false;
}

/* Goes straight through it, and so knows only the numbers that are loaded just before. */
static unsigned int scan(const struct binary *binary, const struct piece *piece, bool *any)
{
	const struct call *call = &any_call;
	unsigned int blindness = 0, age = 0;
	struct insn insn;

	for (u64 at = piece->start; at < piece->end && insn_decode(binary, at, piece->end, &insn);
	     at += insn.length) {
		struct assignment assignment = insn_assignment(binary, &insn, RAX);

		if (insn.kind == INSN_SYSCALL && call) {
			blindness |= call == &any_call ? 0 : call->blindness;
			*any = true;
		}
		if (assignment.kind || ++age > MAX_SETUP) {
			call = assignment.kind == ASSIGNS_CONSTANT ? find_call(assignment.value) :
								     &any_call;
			age = 0;
		}
	}
	return blindness;
}

bool binary_may_need_hooks(const struct binary *binary, const struct pieces *pieces)
{
	bool any = binary_label(binary, "_Unwind_RaiseException") ||
		   binary_label(binary, "jump_fcontext");

	vec_for_each(piece, &pieces->list) {
		any |= named_hook(binary, piece);
		if (!any && has_syscall_bytes(binary, piece))
			scan(binary, piece, &any);
	}
	return any;
}

unsigned int piece_blindness(const struct binary *binary, const struct piece *piece)
{
	return (named_hook(binary, piece) == AGENT_HOOK_LOADER ? BLIND_TO_LOADS : 0) |
	       (piece->is_gap ? 0 : scan(binary, piece, &(bool){ false }));
}

/* A loop keeps the number in a register, which it has loaded further up. */
static const struct call *call_at(const struct routine *routine, u32 index)
{
	struct assignment last = routine_last_assignment(routine, index, RAX);
	const struct call *call = &any_call;

	if (last.kind == ASSIGNS_CONSTANT)
		return find_call(last.value);
	for (u32 i = 0; last.kind == ASSIGNS_REGISTER && i < routine->ops.count; i++) {
		struct assignment load = insn_assignment(
			routine->survey->binary, &routine->ops.items[i].insn, (int)last.value);

		if (load.kind == ASSIGNS_CONSTANT && find_call(load.value))
			return &any_call;
		call = load.kind == ASSIGNS_CONSTANT ? NULL : call;
	}
	return call;
}

/*
 * A C library tells whether a thread may be cancelled by its place in this very code:
 * a test of a flag, and then any system call.
 */
static bool is_cancellation_point(const struct routine *routine)
{
	const struct op *ops = routine->ops.items;
	bool has_test = false;

	for (u32 i = 0; i + 1 < routine->ops.count && i < 2 * MAX_SETUP; i++) {
		has_test |= ops[i].insn.kind == INSN_CONDITIONAL;
		if (ops[i].insn.kind == INSN_SYSCALL)
			return has_test && ops[i + 1].insn.kind == INSN_RETURN &&
			       call_at(routine, i) == &any_call;
	}
	return false;
}

static struct spot new_hook(u32 hook, u64 addr, u64 shown_addr)
{
	return (struct spot){ SPOT_HOOK, addr, .shown_addr = shown_addr,
			      .tag = FBTRACE_TAG(hook, 0), .trampoline = AGENT_SLOW };
}

/* The instruction itself stays: a thread may sleep there, and be unwound or restarted. */
static void add_around_syscall(struct spots *spots, const struct routine *routine, u32 index)
{
	const struct op *op = &routine->ops.items[index];
	const struct call *call = call_at(routine, index);
	struct spot hook = new_hook(AGENT_HOOK_BEFORE_SYSCALL, op[-1].insn.addr, op->insn.addr);

	if (!call || (call == &any_call && routine->function->is_gap &&
		      !(survey_marks(routine->survey, routine->function->start) & MARK_CALLED)))
		return;
	hook.is_sure = call != &any_call;
	hook.number = call->number;
	hook.comes_after = true;
	*vec_add(&spots->list) = hook;
	if (!call->comes_back || !routine_adjoins(routine, index + 1))
		return;
	hook.tag = FBTRACE_TAG(AGENT_HOOK_AFTER_SYSCALL, 0);
	hook.addr = op[1].insn.addr;
	hook.comes_after = false;
	*vec_add(&spots->list) = hook;
}

static void add_around_switch(struct spots *spots, const struct routine *routine)
{
	*vec_add(&spots->list) = new_hook(AGENT_HOOK_SWITCH_FROM, routine->function->start,
					  routine->function->start);
	vec_for_each(op, &routine->ops) {
		if (op->is_live &&
		    (op->insn.kind == INSN_RETURN || op->insn.kind == INSN_JUMP_INDIRECT))
			*vec_add(&spots->list) = new_hook(op->insn.kind == INSN_RETURN ?
								  AGENT_HOOK_SWITCH_BY_RETURN :
								  AGENT_HOOK_SWITCH_BY_JUMP,
							  op->insn.addr, op->insn.addr);
	}
}

void spots_add_hooks(struct spots *spots, const struct routine *routine)
{
	u32 hook = named_hook(routine->survey->binary, routine->function);

	if (hook)
		*vec_add(&spots->list) =
			new_hook(hook, routine->function->start, routine->function->start);
	else if (routine->function->may_switch)
		add_around_switch(spots, routine);
	if (hook || routine->function->may_switch || is_cancellation_point(routine))
		return;
	for (u32 i = 0; i < routine->ops.count; i++) {
		const struct insn *insn = &routine->ops.items[i].insn;

		if (insn->kind == INSN_SYSCALL && routine_falls_into(routine, i))
			add_around_syscall(spots, routine, i);
		else if (op_lands(routine, i))
			*vec_add(&spots->list) =
				new_hook(AGENT_HOOK_LANDING, insn->addr, insn->addr);
	}
}

enum obstacle hooks_obstacle(const struct routine *routine)
{
	u32 hook = named_hook(routine->survey->binary, routine->function);

	if (hook == AGENT_HOOK_SWAP_CONTEXT || hook == AGENT_HOOK_SET_CONTEXT ||
	    routine->function->may_switch)
		return OBSTACLE_SWITCHES_STACKS;
	for (u32 i = 0; i < routine->ops.count && i < MAX_SETUP; i++) {
		struct assignment number = routine->ops.items[i].insn.kind == INSN_SYSCALL ?
						   routine_last_assignment(routine, i, RAX) :
						   (struct assignment){};

		if (number.kind == ASSIGNS_CONSTANT && number.value == SYS_rt_sigreturn)
			return OBSTACLE_NOT_CALLED;
	}
	return is_cancellation_point(routine) ? OBSTACLE_OWN_ADDRESS : OBSTACLE_NONE;
}

unsigned int hook_blindness(const struct spot *hook)
{
	u32 id = FBTRACE_TAG_ID(hook->tag);

	if (id == AGENT_HOOK_BEFORE_SYSCALL || id == AGENT_HOOK_AFTER_SYSCALL)
		return (hook->is_sure ? find_call(hook->number) : &any_call)->blindness;
	return id == AGENT_HOOK_LOADER ? BLIND_TO_LOADS : 0;
}
