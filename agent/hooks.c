// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <asm/mman.h>
#include <asm/prctl.h>
#include <asm/resource.h>
#include <linux/fcntl.h>
#include <linux/prctl.h>
#include <linux/sched.h>
#include <linux/seccomp.h>

#include "agent/ask.h"
#include "agent/calls.h"
#include "agent/hooks.h"
#include "agent/read.h"
#include "agent/system.h"
#include "agent/thread.h"

#define SS_DISABLE 2
#define UCONTEXT_RSP 20 /* in words */

static bool has_missed_a_load;

/* A library that has begun to run unpatched must stay so, and the tool cannot tell which. */
void hook_loader(struct seat *seat)
{
	struct thread *thread = thread_at(seat);
	s64 answer = thread && !has_missed_a_load ? ask(thread, AGENT_ASK_LOAD, 0, 0, NULL) :
						    AGENT_NO;

	has_missed_a_load = answer < 0;
	if (answer == AGENT_UNSAFE)
		take_seat(&nobody);
}

static void note_signal_stack(struct thread *thread, const struct regs *regs, u64 addr)
{
	struct visit visit = { thread, NULL, regs, read_ticks() };
	struct {
		u64 start;
		int flags;
		u64 size;
	} stack;

	if (!read_all(thread, regs, &stack, addr, sizeof(stack)))
		return;
	thread->signal_stack = stack.flags & SS_DISABLE ?
				       (struct agent_span){} :
				       (struct agent_span){ stack.start, stack.start + stack.size };
	visit.level = thread->is_muted ? NULL : level_enter(thread, site_sp(regs));
	if (!visit.level)
		return;
	write_remark(&visit, FBTRACE_TAG(AGENT_REC_SIGNAL_STACK, 1 + FBT_WORDS(struct agent_span)),
		     &thread->signal_stack);
	level_leave(visit.level);
}

static void note_name(struct thread *thread, const struct regs *regs, u64 addr)
{
	char name[sizeof(thread->slot->comm)] = {};
	bool has_ended = false;

	if (!read_some(thread, regs, name, addr, sizeof(name) - 1))
		return;
	for (size_t i = 0; i < sizeof(name); i++) {
		has_ended |= !name[i];
		WRITE_ONCE(thread->slot->comm[i], has_ended ? 0 : name[i]);
	}
}

/* The strict mode takes the TSC away too, and a thread with no clock cannot be traced. */
static void before_seccomp(bool is_strict)
{
	system_forswear();
	if (is_strict)
		take_seat(&nobody);
}

static void before_prctl(struct thread *thread, const struct regs *regs, int option, u64 operand)
{
	if (option == PR_SET_SECCOMP || option == PR_SET_SYSCALL_USER_DISPATCH)
		before_seccomp(option == PR_SET_SECCOMP && operand == SECCOMP_MODE_STRICT);
	else if (option == PR_SET_TSC && operand == PR_TSC_SIGSEGV)
		take_seat(&nobody);
	else if (option == PR_SET_PTRACER)
		ask_keep_ptracer();
	else if (option == PR_SET_NAME && thread)
		note_name(thread, regs, operand);
}

static void before_exec(struct thread *thread, int directory, u64 path)
{
	thread->is_followed = !thread->is_muted &&
			      ask(thread, AGENT_ASK_EXEC, directory, path, NULL) > 0;
}

/* The child of a vfork has its parent's memory, and is about to exec. */
void hook_leave(struct thread *thread, const struct regs *regs, enum agent_reason reason)
{
	if (thread && !(thread->birth.flags & CLONE_VFORK))
		ask(thread, AGENT_ASK_LEAVE, reason, (u64)regs, NULL);
}

static void before_limit(struct thread *thread, const struct regs *regs, u32 resource, u64 addr)
{
	u64 size = image.private_end - (const u8 *)&image + image.shared_end - (u8 *)image.shared,
	    limit;

	if ((resource == RLIMIT_AS || resource == RLIMIT_DATA) &&
	    read_all(thread, regs, &limit, addr, sizeof(limit)) &&
	    limit / AGENT_SHARE_OF_LIMIT < size)
		hook_leave(thread, regs, AGENT_FOR_MEMORY);
}

void hook_before_syscall(struct seat *seat, const struct regs *regs)
{
	u64 first = regs->gprs[AGENT_RDI], second = regs->gprs[AGENT_RSI], flags;
	struct thread *thread = thread_at(seat);
	int number = (int)regs->gprs[AGENT_RAX];

	if (number == __NR_prctl)
		before_prctl(thread, regs, (int)first, second);
	if (number == __NR_seccomp && (u32)first <= SECCOMP_SET_MODE_FILTER && seat != &nobody)
		before_seccomp((u32)first == SECCOMP_SET_MODE_STRICT && !(u32)second);
	if (!thread)
		return;
	seat = current_seat();
	switch (number) {
	case __NR_fork:
		thread_before_clone(seat, regs, 0);
		break;
	case __NR_vfork:
		thread_before_clone(seat, regs, CLONE_VM | CLONE_VFORK);
		break;
	case __NR_clone:
		thread_before_clone(seat, regs, first);
		break;
	case __NR_clone3:
		/* If we cannot read them, the kernel may: then it is safest to trace neither. */
		if (read_all(thread, regs, &flags, first, sizeof(flags)))
			thread_before_clone(seat, regs, flags);
		else if (first)
			take_seat(&nobody);
		break;
	case __NR_execve:
		before_exec(thread, AT_FDCWD, first);
		break;
	case __NR_execveat:
		before_exec(thread, (int)first, second);
		break;
	case __NR_sigaltstack:
		note_signal_stack(thread, regs, first);
		break;
	case __NR_arch_prctl:
		if (first == ARCH_SET_FS)
			thread->fs_base = second;
		if (first == ARCH_SET_GS)
			hook_leave(thread, regs, AGENT_FOR_GS);
		break;
	case __NR_setrlimit:
		before_limit(thread, regs, first, second);
		break;
	case __NR_prlimit64:
		if (!(u32)first || (u32)first == thread->slot->pid)
			before_limit(thread, regs, second, regs->gprs[AGENT_RDX]);
		break;
	case __NR_mlockall:
		if (first & MCL_CURRENT)
			hook_leave(thread, regs, AGENT_FOR_MEMORY);
		break;
	}
}

void hook_after_syscall(struct seat *seat, const struct regs *regs)
{
	struct thread *thread;

	thread_after_clone(seat, regs);
	thread = thread_at(current_seat());
	if (thread && thread->is_followed) {
		thread->is_followed = false;
		ask(thread, AGENT_ASK_EXEC_FAILED, 0, 0, NULL);
	}
}

/* Each of the two is a stack pointer, as it is once the function that switches has returned. */
static void switch_stacks(const struct visit *visit, u64 own, u64 next, bool comes_back)
{
	struct level *level = visit->level;
	struct call *calls;

	visit->thread->has_contexts = true;
	write_remark(visit,
		     FBTRACE_TAG(comes_back ? AGENT_REC_SWAP_CONTEXT : AGENT_REC_SET_CONTEXT, 3),
		     (const u64[]){ next, own });
	if (comes_back)
		calls_park(level, own);
	calls = calls_unpark(next);
	calls_drop_below(level, calls ? ~0ULL : position_of(visit->thread, next));
	level->calls = calls ?: level->calls;
}

void hook_stack(const struct visit *visit, unsigned int hook)
{
	bool swaps = hook == AGENT_HOOK_SWAP_CONTEXT;
	u64 sp = site_sp(visit->regs), outer = sp + sizeof(u64), own = visit->level->leaving;

	switch (hook) {
	case AGENT_HOOK_LANDING:
		calls_drop_below(visit->level, position_of(visit->thread, sp));
		write_remark(visit, FBTRACE_TAG(AGENT_REC_LANDING, 1), NULL);
		break;
	case AGENT_HOOK_SWITCH_FROM:
		visit->level->leaving = outer;
		break;
	case AGENT_HOOK_SWITCH_BY_RETURN:
		sp = outer;
		__attribute__((fallthrough));
	case AGENT_HOOK_SWITCH_BY_JUMP:
		if (own && own != sp)
			switch_stacks(visit, own, sp, true);
		visit->level->leaving = 0;
		break;
	default:
		/* The function is about to read it too. */
		switch_stacks(visit, outer,
			      ((const u64 *)visit->regs
				       ->gprs[swaps ? AGENT_RSI : AGENT_RDI])[UCONTEXT_RSP],
			      swaps);
	}
}
